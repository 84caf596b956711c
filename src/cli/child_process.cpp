#include "cli/child_process.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <iostream>
#include <system_error>

namespace gm::cli {

void become(Words command) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  execvp(argv[0], argv.data());
  const int error = errno;
  std::cerr << text("gpumat run: ", in_quotes(command[0]), ": ", std::strerror(error), "\n");
  _exit(error == ENOENT ? 127 : 126);
}

int run_and_wait(const Words& command) {
  sigset_t watched;
  sigset_t original;
  sigemptyset(&watched);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&watched, number);
  }
  sigprocmask(SIG_BLOCK, &watched, &original);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // if ignored, the status would be lost

  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &original, nullptr);
    become(command);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t received{};
    const int number = sigwaitinfo(&watched, &received);
    // What the terminal sends, such as Ctrl-C, has reached the program already.
    if (number > 0 && number != SIGCHLD && received.si_code != SI_KERNEL) kill(child, number);
  }
  return status;
}

void end_like(int wait_status) {
  if (WIFEXITED(wait_status)) _exit(WEXITSTATUS(wait_status));
  const int number = WTERMSIG(wait_status);
  const rlimit no_core{};  // it would replace the program's
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(number, SIG_DFL);
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, number);
  sigprocmask(SIG_SETMASK, &others, nullptr);
  raise(number);
  _exit(128 + number);
}

}  // namespace gm::cli
