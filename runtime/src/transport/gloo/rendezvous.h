// How ranks learn each other's addresses, which Gloo leaves to its user: through rank 0, over HTTP.
#pragma once

#include "transport/gloo/applicant.h"
#include "transport/gloo/http.h"
#include "transport/gloo/launch.h"

#include <vector>

namespace shardgrad::detail {

/// Its functions throw std::runtime_error if the job cannot start, or if this process is no part of it.
class Rendezvous {
public:
  /// Waits until all ranks have come.
  explicit Rendezvous(const Launch& launch);

  /// For each rank, the address from which it reaches the master.
  const std::vector<std::string>& hosts() const { return hosts_; }
  /// Gives each rank its own of `addresses`, and returns what each gave this one. It may be called once.
  std::vector<std::string> exchange(const std::vector<std::string>& addresses);

private:
  void serve();
  void join();
  /// Returns the ranks' records, or else says in `problem` why no master answered.
  std::optional<std::vector<std::string>> ask(const std::vector<std::string>& records, std::chrono::seconds patience,
                                              std::string& problem);
  std::string master_name() const;

  Launch launch_;
  Applicant me_;
  std::optional<Endpoint> master_;
  std::optional<http::Server> server_;
  std::vector<std::string> hosts_;
};

} // namespace shardgrad::detail
