# A CMake toolchain file, for CMake 3.19 or later:
#
#     cmake -B build --toolchain tilecc.cmake -DTILECC_TARGET=m1
#
# TILECC_TARGET is a built-in machine, or the path of a description. TILECC_BARE=ON makes ROM images.

set(TILECC_TARGET ivm64 CACHE STRING "A built-in machine, or the path of a description")
set(TILECC_BARE OFF CACHE BOOL "Make ROM images")
find_program(TILECC tilecc REQUIRED)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TILECC TILECC_TARGET TILECC_BARE)

if(TILECC_TARGET MATCHES "\\.md$")
    get_filename_component(description "${TILECC_TARGET}" ABSOLUTE)
    set(TILECC_TARGET "${description}" CACHE STRING "A built-in machine, or the path of a description" FORCE)
    set(tilecc_machine "--md=${description}")
else()
    set(tilecc_machine "--target=${TILECC_TARGET}")
endif()

set(CMAKE_SYSTEM_NAME Generic)
get_filename_component(CMAKE_SYSTEM_PROCESSOR "${TILECC_TARGET}" NAME_WE)
set(CMAKE_C_COMPILER "${TILECC}" cc)
set(CMAKE_C_FLAGS_INIT "\"${tilecc_machine}\"")
if(TILECC_BARE)
    string(APPEND CMAKE_C_FLAGS_INIT " --bare")
endif()
set(CMAKE_ASM_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")

foreach(language C ASM)
    set(CMAKE_${language}_ARCHIVE_CREATE "\"${TILECC}\" ar qc <TARGET> <OBJECTS>")
    set(CMAKE_${language}_ARCHIVE_APPEND "\"${TILECC}\" ar q <TARGET> <OBJECTS>")
    set(CMAKE_${language}_ARCHIVE_FINISH "")
endforeach()

# For ctest and try_run.
set(CMAKE_CROSSCOMPILING_EMULATOR "${TILECC}" run "${tilecc_machine}")

# The host's libraries and headers are of no use.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
