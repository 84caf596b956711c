#include "support/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <map>

namespace gm::test {
namespace {

std::map<std::string, void (*)()>& children() {
  static std::map<std::string, void (*)()> all;
  return all;
}

std::string read_to_end(int descriptor) {
  std::string all;
  std::array<char, 4096> part{};
  for (ssize_t count = 0; (count = read(descriptor, part.data(), part.size())) > 0;) {
    all.append(part.data(), count);
  }
  return all;
}

}  // namespace

bool add_child(const std::string& name, void (*body)()) {
  return children().emplace(name, body).second;
}

int be_child(const std::string& name) {
  try {
    children().at(name)();
    return 0;
  } catch (const Failed& failed) {
    std::fprintf(stderr, "%s\n", failed.message.c_str());
    return 1;
  }
}

std::string run_child(const std::string& name, const std::vector<std::string>& variables) {
  std::vector<std::string> words{"env"};
  words.insert(words.end(), variables.begin(), variables.end());
  words.insert(words.end(), {std::filesystem::read_symlink("/proc/self/exe"), "--child", name});
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  std::array<int, 2> ends{};
  CHECK(pipe2(ends.data(), O_CLOEXEC) == 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  CHECK(posix_spawnp(&child, "env", &actions, nullptr, arguments.data(), environ) == 0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output = read_to_end(ends[0]);
  close(ends[0]);

  int status = 0;
  CHECK(waitpid(child, &status, 0) == child);
  std::string command;
  for (const std::string& word : words) command += text(" '", word, "'");
  if (WIFSIGNALED(status)) FAIL(command, " died of signal ", WTERMSIG(status), ":\n", output);
  if (status != 0) FAIL(command, " exited with ", WEXITSTATUS(status), ":\n", output);
  return output;
}

}  // namespace gm::test
