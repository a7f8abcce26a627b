#include "cli/terminal/signals.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

namespace wheelyard {
namespace {

std::atomic<bool> signalled = false;

void handle_with(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  struct sigaction on_hangup{};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // unless under nohup
}

}  // namespace

StopSignal::StopSignal() {
  signalled = false;
  handle_with([](int) { signalled = true; });
  std::signal(SIGPIPE, [](int) {});  // a closed output must not end the process before its containers
}

StopSignal::~StopSignal() {
  handle_with(SIG_DFL);
}

bool StopSignal::has_come() {
  return signalled;
}

bool StopSignal::wait_for(std::chrono::milliseconds time) const {
  constexpr std::chrono::milliseconds kSlice(50);
  for (; time.count() > 0 && !signalled; time -= kSlice) std::this_thread::sleep_for(std::min(time, kSlice));
  return signalled;
}

}  // namespace wheelyard
