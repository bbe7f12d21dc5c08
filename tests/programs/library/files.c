#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

int main(void)
{
    char directory[L_tmpnam], bytes[8];
    struct stat status;
    CHECK(tmpnam(directory) && !mkdir(directory, 0700) && !chdir(directory));
    int fd = open("a", O_RDWR | O_CREAT | O_EXCL, 0600), copy = dup(fd);
    CHECK(write(fd, "hello", 5) == 5 && lseek(copy, -4, SEEK_CUR) == 1);
    CHECK(read(fd, bytes, 8) == 4 && !memcmp(bytes, "ello", 4));
    CHECK(!ftruncate(fd, 3) && !close(fd) && !close(copy));
    CHECK(close(fd) < 0 && errno == EBADF);
    CHECK(open("a", O_CREAT | O_EXCL, 0600) < 0 && errno == EEXIST);
    CHECK(!mkdir("d", 0700) && !rename("a", "d/../d/b") && access("a", F_OK) < 0);
    CHECK(!stat("d/b", &status) && S_ISREG(status.st_mode) && status.st_size == 3);
    CHECK(rmdir("d") < 0 && errno == ENOTEMPTY);

    DIR *listing = opendir("d");
    int entries = 0, found = 0;
    CHECK(listing);
    for (struct dirent *entry; (entry = readdir(listing)); entries++)
        found += !strcmp(entry->d_name, "b");
    CHECK(entries == 3 && found == 1 && !closedir(listing));
    CHECK(!unlink("d/b") && !remove("d") && !chdir("..") && !rmdir(directory));
}
