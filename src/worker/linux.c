#include "worker/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdint.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *moat_os_own_program(void) {
  return "/proc/self/exe";
}

void moat_os_become_worker(int last_fd) {
  prctl(PR_SET_NAME, "sqlmoat");
  closefrom(last_fd + 1);
}

void moat_os_signal_when_orphaned(int orphan_signal) {
  prctl(PR_SET_PDEATHSIG, orphan_signal);
}

void moat_os_unshare_descriptor(int fd) {
  char path[32];
  g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  int own = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY);
  if (own >= 0) {
    dup2(own, fd);
    close(own);
  }
}

short moat_os_hang_up_event(void) {
  return POLLRDHUP;
}

int moat_os_watch_directories(const moat_names *directories) {
  int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  MOAT_EACH (directory, *directories) {
    inotify_add_watch(fd, *directory, IN_MODIFY | IN_MOVED_TO);
  }
  return fd;
}

bool moat_os_files_changed(int fd, const moat_names *names) {
  /* One read, since a busy file nearby can refill the queue as fast as it is emptied. */
  int queued = 0;
  ioctl(fd, FIONREAD, &queued);
  g_autofree char *events = g_malloc((size_t)queued);
  ssize_t length = read(fd, events, (size_t)queued);
  bool changed = false;
  for (ssize_t at = 0; at < length;) {
    const struct inotify_event *event = (const struct inotify_event *)(events + at);
    changed |= (event->mask & IN_Q_OVERFLOW) != 0;
    MOAT_EACH (name, *names) {
      changed |= event->len > 0 && strcmp(event->name, *name) == 0;
    }
    at += (ssize_t)(sizeof *event + event->len);
  }
  return changed;
}

/* Landlock as of its ABI 6, which the system's headers may predate. */
typedef struct {
  uint64_t files, network, scopes;
} landlock_handled;

enum {
  FILES_OF_ABI_1 = (1 << 13) - 1,
  FILES_REFER = 1 << 13,
  FILES_TRUNCATE = 1 << 14,
  FILES_IOCTL = 1 << 15,
  TCP_BIND_AND_CONNECT = 3,
  ABSTRACT_SOCKETS_AND_SIGNALS = 3,
  READING = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
  WRITING = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
            LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR | FILES_TRUNCATE,
};

/* A path that cannot be opened stays out of reach. */
static void allow(int ruleset, const moat_names *paths, uint64_t access) {
  MOAT_EACH (path, *paths) {
    struct landlock_path_beneath_attr rule = {access, open(*path, O_PATH)};
    struct stat status;
    if (rule.parent_fd >= 0) {
      if (fstat(rule.parent_fd, &status) == 0 && !S_ISDIR(status.st_mode)) {
        rule.allowed_access &= LANDLOCK_ACCESS_FS_READ_FILE;
      }
      syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
      close(rule.parent_fd);
    }
  }
}

static bool confine_files(const moat_names *readable, const moat_names *writable) {
  long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
  landlock_handled handled = {
      .files = (uint64_t)(FILES_OF_ABI_1 | (abi >= 2 ? FILES_REFER : 0) |
                          (abi >= 3 ? FILES_TRUNCATE : 0) | (abi >= 5 ? FILES_IOCTL : 0)),
      .network = abi >= 4 ? TCP_BIND_AND_CONNECT : 0,
      .scopes = abi >= 6 ? ABSTRACT_SOCKETS_AND_SIGNALS : 0,
  };
  int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  if (ruleset < 0) {
    return false;
  }
  allow(ruleset, readable, READING);
  allow(ruleset, writable, (READING | WRITING) & handled.files);
  bool confined = syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
  close(ruleset);
  return confined;
}

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define DENY BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define DENY_IF(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), DENY
#define DENY_UNLESS(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 1, 0), DENY

/* Landlock does not cover UDP or local sockets, nor TCP before its ABI 4. */
static void forbid_sockets_and_programs(void) {
#ifdef OWN_ARCHITECTURE
  enum { FIRST_X32_CALL = 0x40000000 };
  struct sock_filter filter[] = {
      LOAD(arch),
      DENY_UNLESS(BPF_JEQ, OWN_ARCHITECTURE),
      LOAD(nr),
      DENY_IF(BPF_JGE, FIRST_X32_CALL),
      DENY_IF(BPF_JEQ, SYS_socket),
      DENY_IF(BPF_JEQ, SYS_socketpair),
      DENY_IF(BPF_JEQ, SYS_connect),
      DENY_IF(BPF_JEQ, SYS_execve),
      DENY_IF(BPF_JEQ, SYS_execveat),
      DENY_IF(BPF_JEQ, SYS_io_uring_setup),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {G_N_ELEMENTS(filter), filter};
  /* Without the flag, older kernels also turn on mitigations that slow every query. */
  syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
#endif
}

bool moat_os_confine(const moat_names *readable, const moat_names *writable) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  forbid_sockets_and_programs();
  return confine_files(readable, writable);
}
