// Every worker starts on a task of its own, with no message. Rank 0 counts out the rest. One-sided MPI would stall
// while rank 0 computes, so there the main thread answers requests while other threads work. On other ranks the main
// thread makes the requests, for itself if it is the only worker and otherwise for the workers.
#include "exec/dispatch.h"

#include "exec/threads.h"
#include "transport/collectives.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace shardgrad::detail {
namespace {

using namespace std::chrono_literals;

/// Rank 0 shares its core with a worker, so it sleeps between polls: briefly while requests keep coming.
constexpr auto shortest_pause = 10us;
constexpr auto longest_pause = 500us;

class Dispatcher {
public:
  Dispatcher(Communicator& comm, std::size_t workers, std::size_t n,
             FunctionRef<bool(std::size_t worker, std::size_t task)> run)
      : comm_(comm), workers_(workers), n_(n), run_(run), next_(workers * static_cast<std::size_t>(comm.size())) {}

  void run_all() {
    if (n_ <= next_) {
      const std::size_t busy = n_ > first_task(0) ? (n_ - first_task(0) - 1) / comm_.size() + 1 : 0;
      run_each(busy, workers_, [&](std::size_t worker) { run(worker, first_task(worker)); });
      return;
    }
    meet(comm_, Collective::tasks, n_);
    const bool messenger = comm_.size() > 1 && (is_root() || workers_ > 1);
    run_team(workers_ + messenger, [&](std::size_t thread, std::size_t team) {
      if (team == 1 || !messenger) work_and_communicate(thread, team);
      else if (thread > 0) work(thread - 1, team - 1, [&] { return is_root() ? count_out() : wait_for_messenger(); });
      else if (is_root()) serve_until_all_are_done();
      else fetch_for_workers();
    });
  }

private:
  bool is_root() const { return comm_.rank() == 0; }
  std::size_t first_task(std::size_t worker) const { return worker * comm_.size() + comm_.rank(); }

  void run(std::size_t worker, std::size_t task) {
    if (!run_(worker, task)) failed_ = true;
  }

  /// A task number of n or more means that none is left.
  template <class Next> void work(std::size_t worker, std::size_t team, Next next_task) {
    for (std::size_t absent = worker; absent < workers_; absent += team) run(worker, first_task(absent));
    for (std::size_t task = next_task(); task < n_; task = next_task()) run(worker, task);
  }

  /// With no thread to spare for messages, rank 0 can answer only between its own tasks.
  void work_and_communicate(std::size_t worker, std::size_t team) {
    work(worker, team, [&] {
      if (!is_root()) return request();
      while (comm_.size() > 1 && serve_one()) {
      }
      return count_out();
    });
    if (is_root() && comm_.size() > 1) serve_until_all_are_done();
  }

  std::size_t count_out() { return failed_ ? n_ : next_++; }

  std::size_t request() {
    const bool failed = failed_;
    std::size_t task = 0;
    comm_.begin_send(0, std::as_bytes(std::span(&failed, 1)), Channel::task_request);
    comm_.receive_exactly(0, std::as_writable_bytes(std::span(&task, 1)), Channel::task_reply);
    comm_.finish_sends();
    return task;
  }

  bool serve_one() {
    const std::optional<int> client = comm_.poll_task_requests();
    if (!client) return false;
    bool failed = false;
    comm_.receive_exactly(*client, std::as_writable_bytes(std::span(&failed, 1)), Channel::task_request);
    if (failed) failed_ = true;
    const std::size_t task = count_out();
    comm_.begin_send(*client, std::as_bytes(std::span(&task, 1)), Channel::task_reply);
    comm_.finish_sends();
    ranks_done_ += task >= n_;
    return true;
  }

  void serve_until_all_are_done() {
    for (auto pause = shortest_pause; ranks_done_ < comm_.size() - 1;) {
      if (serve_one()) {
        pause = shortest_pause;
      } else {
        std::this_thread::sleep_for(pause);
        pause = std::min(2 * pause, longest_pause);
      }
    }
  }

  std::size_t wait_for_messenger() {
    std::unique_lock lock(mutex_);
    ++idle_workers_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !fetched_.empty() || none_left_; });
    --idle_workers_;
    if (fetched_.empty()) return n_;
    const std::size_t task = fetched_.front();
    fetched_.pop_front();
    return task;
  }

  void fetch_for_workers() {
    std::unique_lock lock(mutex_);
    while (!none_left_) {
      changed_.wait(lock, [&] { return idle_workers_ > fetched_.size(); });
      lock.unlock();
      const std::size_t task = request();
      lock.lock();
      if (task < n_) fetched_.push_back(task);
      else none_left_ = true;
      changed_.notify_all();
    }
  }

  Communicator& comm_;
  std::size_t workers_;
  std::size_t n_;
  FunctionRef<bool(std::size_t, std::size_t)> run_;
  std::atomic<bool> failed_ = false;

  // On rank 0.
  std::atomic<std::size_t> next_;
  int ranks_done_ = 0;

  // Between the messenger and the workers of another rank.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::size_t> fetched_;
  std::size_t idle_workers_ = 0;
  bool none_left_ = false;
};

} // namespace

void dispatch_tasks(Communicator& comm, std::size_t workers, std::size_t n,
                    FunctionRef<bool(std::size_t worker, std::size_t task)> run) {
  Dispatcher(comm, workers, n, run).run_all();
}

} // namespace shardgrad::detail
