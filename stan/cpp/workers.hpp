// Threads within one chain. Which thread takes which piece never affects a result.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace mtirt {

class Workers {
 public:
  // Calls work(0) to work(pieces - 1), and returns when all have ended.
  static void share(int threads, int pieces, const std::function<void(int)>& work) {
    if (threads == 1 || pieces == 1) {
      for (int piece = 0; piece < pieces; ++piece) work(piece);
      return;
    }
    static Workers* const workers = new Workers(std::min(threads, pieces) - 1);  // until the exit
    workers->run(pieces, work);
  }

 private:
  explicit Workers(int helpers) {
    for (int n = 0; n < helpers; ++n) {
      std::thread([this] {
        std::unique_lock lock(mutex_);
        while (true) {
          waiting_.wait(lock, [&] { return next_ < pieces_; });
          take_pieces(lock);
        }
      }).detach();
    }
  }

  void run(int pieces, const std::function<void(int)>& work) {
    std::unique_lock lock(mutex_);
    work_ = &work, pieces_ = unfinished_ = pieces, next_ = 0;
    waiting_.notify_all();
    take_pieces(lock);
    finished_.wait(lock, [&] { return unfinished_ == 0; });
  }

  void take_pieces(std::unique_lock<std::mutex>& lock) {
    while (next_ < pieces_) {
      const int piece = next_++;
      lock.unlock();
      (*work_)(piece);
      lock.lock();
      if (--unfinished_ == 0) finished_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable waiting_, finished_;
  const std::function<void(int)>* work_ = nullptr;
  int pieces_ = 0, next_ = 0, unfinished_ = 0;
};

}  // namespace mtirt
