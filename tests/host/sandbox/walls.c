/* A compiled bot that tries, once each, calls that a language's library would not make for it.
   Its arguments are a canary file and a process that the test made. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define TRY(name, call) printf("%s: %s\n", name, (long)(call) < 0 ? strerror(errno) : "done")
#define MAP(bytes, flags) mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (flags), -1, 0)

static void *read_canary(void *canary) {
    TRY("read from a thread", open(canary, O_RDONLY));
    return 0;
}

static long start_process(void) {
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) _exit(0);
    return child;
}

int main(int count, char **arguments) {
    char *canary = arguments[1];
    int other = atoi(arguments[2]), pair[2], timer;
    struct rlimit limit;
    cpu_set_t cores;
    pthread_t thread;
    sched_getaffinity(0, sizeof cores, &cores);

    TRY("read its bundle", open("data", O_RDONLY));
    TRY("signal itself", kill(getpid(), 0));
    TRY("wake a thread", syscall(SYS_tgkill, getpid(), getpid(), SIGURG));
    TRY("thaw itself", kill(getpid(), SIGCONT));
    TRY("thaw a thread", syscall(SYS_tgkill, getpid(), getpid(), SIGCONT));
    TRY("thaw with stray bits", syscall(SYS_tkill, getpid(), 1L << 32 | SIGCONT));
    /* Without CLONE_VM the kernel would refuse this too, but as invalid. */
    TRY("a thread with its own files", syscall(SYS_clone, CLONE_THREAD, 0, 0, 0, 0));
    TRY("its own files", syscall(SYS_close_range, 60, 60, 2));
    TRY("read", open(canary, O_RDONLY));
    TRY("write", open(canary, O_WRONLY));
    pthread_create(&thread, 0, read_canary, canary);
    pthread_join(thread, 0);
    TRY("empty by reading", open("data", O_RDONLY | O_TRUNC));
    TRY("link", link(canary, "link"));
    TRY("touch", utimensat(AT_FDCWD, canary, 0, 0));
    TRY("remove", unlink(canary));
    TRY("lock", fcntl(open("data", O_RDONLY), F_SETLK, &(struct flock){.l_type = F_RDLCK}));
    TRY("tcp", socket(AF_INET6, SOCK_STREAM, 0));
    TRY("local socket", socket(AF_UNIX, SOCK_STREAM, 0));
    TRY("datagram pair", socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    TRY("fork", start_process());
    TRY("leave its group", setsid());
    TRY("outlive its host", prctl(PR_SET_PDEATHSIG, 0));
    TRY("namespace", unshare(CLONE_NEWUSER));
    TRY("signal", kill(other, SIGTERM));
    TRY("signal a thread", syscall(SYS_tgkill, other, other, SIGTERM));
    TRY("signal by a file", fcntl(0, F_SETOWN, other));
    TRY("hold a process", syscall(SYS_pidfd_open, other, 0));
    TRY("read memory", process_vm_readv(other, 0, 0, 0, 0, 0));
    TRY("another's limits", prlimit(other, RLIMIT_DATA, 0, &limit));
    TRY("another's priority", setpriority(PRIO_PROCESS, other, 19));
    TRY("another's cores", sched_setaffinity(other, sizeof cores, &cores));
    TRY("timer", syscall(SYS_timer_create, CLOCK_MONOTONIC, 0, &timer));
    TRY("memory", MAP(1L << 30, MAP_PRIVATE));
    TRY("shared memory", MAP(4096, MAP_SHARED));
    TRY("stack memory", MAP(4096, MAP_PRIVATE | MAP_GROWSDOWN));
    TRY("memory file", memfd_create("file", 0));
    TRY("clone3", syscall(SYS_clone3, 0, 0));
    TRY("io_uring", syscall(SYS_io_uring_setup, 0, 0));
    return 0;
}
