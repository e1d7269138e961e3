/* Runs a command with its output discarded, and prints its seconds and peak bytes. Python cannot ask this of
 * its own children: Linux counts the parent's memory in their peak. */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char **arguments)
{
    if (count < 2)
        errx(2, "usage: cost COMMAND...");
    double start_seconds = now_seconds();
    pid_t child = fork();
    if (child == 0) {
        if (freopen("/dev/null", "w", stdout))
            execvp(arguments[1], arguments + 1);
        err(127, "%s", arguments[1]);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
        errx(1, "%s failed", arguments[1]);
    printf("%f %ld\n", now_seconds() - start_seconds, usage.ru_maxrss * 1024);
    return 0;
}
