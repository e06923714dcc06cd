// In hardware, the kernels of a region run side by side. These ones wait for each other, so in C simulation each has a
// thread, and they take turns.
#ifdef __SYNTHESIS__
#define HCLOPT_REGION()
#define HCLOPT_KERNEL(call, ...) call
#define HCLOPT_JOIN()
#define HCLOPT_AWAIT(condition)
#define HCLOPT_POLL(condition)
#else
#define HCLOPT_REGION() hclopt::region hclopt_region
#define HCLOPT_KERNEL(call, ...) hclopt_region.start([&] { call; }, {__VA_ARGS__})
#define HCLOPT_JOIN() hclopt_region.join()
#define HCLOPT_AWAIT(condition) while (!hclopt::poll(condition))
#define HCLOPT_POLL(condition) hclopt::poll(condition)

namespace hclopt {
static std::deque<std::promise<void>> waiting;
static long idle_turns;

inline std::future<void> queue_up() {
  waiting.emplace_back();
  return waiting.back().get_future();
}

inline void hand_on() {
  std::promise<void> next = std::move(waiting.front());
  waiting.pop_front();
  next.set_value();
}

inline bool poll(bool is_ready) {
  idle_turns = is_ready ? 0 : idle_turns + 1;
  if (idle_turns > 1000000) {
    std::fputs("deadlock: every kernel waits\n", stderr);
    std::_Exit(1);
  }
  if (!is_ready) {
    std::future<void> turn = queue_up();
    hand_on();
    turn.wait();
  }
  return is_ready;
}

class region {
  std::vector<std::thread> threads;
  std::vector<bool> has_ended;

public:
  // It begins once the kernels that it follows, by their numbers, have ended.
  template <class Kernel> void start(Kernel kernel, std::vector<int> follows) {
    size_t number = threads.size();
    has_ended.push_back(false);
    threads.emplace_back([this, kernel, follows, number, turn = queue_up()] {
      turn.wait();
      for (int other : follows) HCLOPT_AWAIT(has_ended[other]);
      kernel();
      has_ended[number] = true;
      idle_turns = 0;
      hand_on();
    });
  }

  void join() {
    for (size_t number = 0; number < threads.size(); number++) {
      HCLOPT_AWAIT(has_ended[number]);
      threads[number].join();
    }
  }
};
}
#endif
