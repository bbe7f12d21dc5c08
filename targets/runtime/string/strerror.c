#include <string.h>

/* Each message follows its number, so the table needs no pointers. The wording is the usual one. */
static const char messages[] =
    "\000" "Success\0"
    "\001" "Operation not permitted\0"
    "\002" "No such file or directory\0"
    "\003" "No such process\0"
    "\004" "Interrupted system call\0"
    "\005" "Input/output error\0"
    "\006" "No such device or address\0"
    "\007" "Argument list too long\0"
    "\010" "Exec format error\0"
    "\011" "Bad file descriptor\0"
    "\012" "No child processes\0"
    "\013" "Resource temporarily unavailable\0"
    "\014" "Cannot allocate memory\0"
    "\015" "Permission denied\0"
    "\016" "Bad address\0"
    "\017" "Block device required\0"
    "\020" "Device or resource busy\0"
    "\021" "File exists\0"
    "\022" "Invalid cross-device link\0"
    "\023" "No such device\0"
    "\024" "Not a directory\0"
    "\025" "Is a directory\0"
    "\026" "Invalid argument\0"
    "\027" "Too many open files in system\0"
    "\030" "Too many open files\0"
    "\031" "Inappropriate ioctl for device\0"
    "\032" "Text file busy\0"
    "\033" "File too large\0"
    "\034" "No space left on device\0"
    "\035" "Illegal seek\0"
    "\036" "Read-only file system\0"
    "\037" "Too many links\0"
    "\040" "Broken pipe\0"
    "\041" "Numerical argument out of domain\0"
    "\042" "Numerical result out of range\0"
    "\043" "Resource deadlock avoided\0"
    "\044" "File name too long\0"
    "\045" "No locks available\0"
    "\046" "Function not implemented\0"
    "\047" "Directory not empty\0"
    "\050" "Too many levels of symbolic links\0"
    "\113" "Value too large for defined data type\0"
    "\124" "Invalid or incomplete multibyte or wide character\0"
    "\137" "Operation not supported\0"
    "\156" "Connection timed out\0"
    "\177" "Unknown error";

char *strerror(int number)
{
    const char *entry = messages;
    while (*entry != number && *entry != 0177)
        entry += strlen(entry + 1) + 2;
    return (char *)entry + 1;
}
