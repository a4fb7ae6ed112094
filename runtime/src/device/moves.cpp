// Each move takes all the device memory that it needs before it sends anything, so that the host can still take over
// if there is no room.
#include "device/host_moves.h"
#include "device/lookup_lists.h"
#include "device/mirrors.h"

#include <algorithm>

namespace shardgrad::detail {
namespace {

std::shared_ptr<Mirror> mirror_of(const Extent& extent) {
  const std::shared_ptr<Mirror> mirror = extent.bytes == 0 ? nullptr : mirror_at(extent.first);
  return mirror && extent.end() <= mirror->extent.end() ? mirror : nullptr;
}

std::byte* put_on_device(Mirror& mirror, const Extent& part) {
  mirror.put_on_device();
  return mirror.buffer().data() + (part.first - mirror.extent.first);
}

/// Where a move's elements are on the device.
class Ends {
public:
  const std::byte* from;
  /// Null if there is nothing to write, or if only the host has the shadow.
  std::byte* to = nullptr;

  explicit Ends(const Move& move)
      : from(put_on_device(*mirror_of(move.from), move.from)), move_(move), fresh_(move.fresh ? move.to.bytes : 0),
        shadow_(move.fresh ? nullptr : mirror_of(move.to)) {
    to = shadow_ ? put_on_device(*shadow_, move.to) : fresh_.data();
  }

  void commit() {
    if (shadow_) shadow_->note_written();
    if (fresh_) {
      add_mirror(move_.to, move_.fresh, Mirror::State::on_device);
      mirror_of(move_.to)->use(std::move(fresh_));
    }
    ++Gpu::opened()->traffic.moves;
  }

private:
  const Move& move_;
  Buffer fresh_;
  std::shared_ptr<Mirror> shadow_;
};

/// As with a parameter's gradient.
bool only_host_has_target(const Move& move) { return !move.fresh && move.to.bytes > 0 && !mirror_of(move.to); }

void run_gather(const GatherSum& job) {
  if (job.out && job.segments > 0 && job.width > 0) Gpu::opened()->backend.gather_sum(job);
}

void copy_elements(void* to, const void* from, const std::size_t* sources, std::size_t count, std::size_t size) {
  const std::size_t all = size | reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from);
  const std::size_t word = all % 8 == 0 ? 8 : all % 4 == 0 ? 4 : 1;
  run_gather({GatherSum::copy, to, from, word, word, count, size / word, sources});
}

void add_elements(void* to, const void* from, const std::size_t* sources, std::size_t count, const Move& move) {
  run_gather({GatherSum::add, to, from, real_size(move), real_size(move), count, reals_in_element(move), sources});
}

void sum_segments(GatherSum job, const Segments& segments) {
  job.sources = segments.sources.data<std::size_t>();
  job.starts = segments.starts.data<std::size_t>();
  job.targets = segments.targets.data<std::size_t>();
  run_gather(job);
}

void download_into(Bytes& out, const std::byte* from, std::size_t bytes) {
  out.resize(bytes);
  Gpu::opened()->download(out.data(), from, bytes);
}

void upload_from(Reader& in, std::byte* to, std::size_t bytes) {
  Gpu::opened()->upload(to, in.take(bytes).data(), bytes);
}

std::size_t longest_between_ranks(const std::vector<Transfer>& runs, int self) {
  std::size_t longest = 0;
  for (const Transfer& run : runs) longest = std::max(longest, run.peer == self ? 0 : run.count);
  return longest;
}

/// The edges pass through their places in the host's arrays, so that they travel as the host's own do.
bool copy_along_on_device(const Route& route, const Move& move) {
  Gpu& gpu = *Gpu::opened();
  Ends ends(move);
  const std::size_t size = move.element_size;
  const auto stays = [&](const Transfer& run) { return run.peer == route.self; };
  auto leaving = route.leaving.begin();
  for (const Transfer& run : route.arriving) {
    if (!stays(run)) continue;
    leaving = std::find_if(leaving, route.leaving.end(), stays);
    gpu.backend.copy(ends.to + run.first * size, ends.from + leaving++->first * size, run.count * size);
  }
  Route edges = route;
  std::erase_if(edges.leaving, stays), std::erase_if(edges.arriving, stays);
  if (mirror_of(move.from)->is_only_on_device())
    for (const Transfer& run : edges.leaving)
      gpu.download(move.from.data() + run.first * size, ends.from + run.first * size, run.count * size);
  move_bytes(edges, move.from.data(), move.to.data(), size);
  for (const Transfer& run : edges.arriving)
    gpu.upload(ends.to + run.first * size, move.to.data() + run.first * size, run.count * size);
  return ends.commit(), true;
}

bool add_along_on_device(const Route& route, const Move& move) {
  if (only_host_has_target(move)) return false;
  Ends ends(move);
  const std::size_t size = move.element_size;
  const Buffer arrived(longest_between_ranks(route.arriving, route.self) * size);
  const auto add = [&](std::size_t first, std::size_t count, const std::byte* terms) {
    if (ends.to) add_elements(ends.to + first * size, terms, nullptr, count, move);
  };
  exchange(
      route,
      [&](std::size_t first, std::size_t count, Bytes& out) {
        download_into(out, ends.from + first * size, count * size);
      },
      [&](std::size_t first, std::size_t count, Reader& in) {
        upload_from(in, arrived.data(), count * size);
        add(first, count, arrived.data());
      },
      [&](const Transfer& from, const Transfer& to) { add(to.first, to.count, ends.from + from.first * size); });
  return ends.commit(), true;
}

bool take_on_device(const Lookup& lookup, const Move& move) {
  if (only_host_has_target(move)) return false;
  Ends ends(move);
  LookupLists& lists = LookupLists::of(lookup);
  const std::size_t *const offered = lists.offered(lookup), *const places = lists.places(lookup);
  const std::size_t size = move.element_size;
  const Buffer wanted(lookup.wanted * size);
  const Buffer leaving(longest_between_ranks(lookup.route.leaving, lookup.route.self) * size);
  exchange(
      lookup.route,
      [&](std::size_t first, std::size_t count, Bytes& out) {
        copy_elements(leaving.data(), ends.from, offered + first, count, size);
        download_into(out, leaving.data(), count * size);
      },
      [&](std::size_t first, std::size_t count, Reader& in) {
        upload_from(in, wanted.data() + first * size, count * size);
      },
      [&](const Transfer& from, const Transfer& to) {
        copy_elements(wanted.data() + to.first * size, ends.from, offered + from.first, to.count, size);
      });
  if (move.fresh) copy_elements(ends.to, wanted.data(), places, lookup.places.size(), size);
  else add_elements(ends.to, wanted.data(), places, lookup.places.size(), move);
  return ends.commit(), true;
}

/// One thread adds all the terms of an item, and far more slowly than the host would.
bool has_too_long_a_sum(const Segments& segments, std::size_t terms, std::size_t width) {
  constexpr std::size_t always_short = 1024, slowdown = 64;
  return segments.longest > always_short && segments.longest * slowdown > terms * width;
}

/// Sends each wanted element's sum, which is `size` bytes at `sums` on the device, to its owner.
void send_sums(const Lookup& lookup, const Buffer& sums, std::size_t size, DecodeElements read, KeepTransfer keep) {
  const auto write = [&](std::size_t first, std::size_t count, Bytes& out) {
    download_into(out, sums.data() + first * size, count * size);
  };
  exchange(lookup.route.reversed(), write, read, keep);
}

void deliver_sums_to_host(const Lookup& lookup, const Move& move, const Buffer& sums) {
  const std::size_t width = reals_in_element(move), size = width * sizeof(double);
  add_as_doubles(move, [&](double* totals) {
    const auto read = [&](std::size_t first, std::size_t count, Reader& in) {
      const auto* const arrived = reinterpret_cast<const double*>(in.take(count * size).data());
      const auto add = [&](std::size_t to, std::size_t from) { totals[to] += arrived[from]; };
      for (std::size_t k = 0; k < count; ++k) for_each_column(lookup.offered[first + k], k, width, add);
    };
    send_sums(lookup, sums, size, read, [&](const Transfer& from, const Transfer& to) {
      Bytes own;
      download_into(own, sums.data() + from.first * size, from.count * size);
      Reader in(own.view());
      read(to.first, to.count, in);
    });
  });
}

bool sum_on_device(const Lookup& lookup, const Move& move) {
  Backend& backend = Gpu::opened()->backend;
  const std::size_t width = reals_in_element(move), size = width * sizeof(double);
  LookupLists& lists = LookupLists::of(lookup);
  const Segments& by_place = lists.by_place(lookup);
  if (has_too_long_a_sum(by_place, lookup.places.size(), width)) return false;
  Ends ends(move);
  const Buffer sums(lookup.wanted * size);
  sum_segments({GatherSum::assign, sums.data(), ends.from, sizeof(double), real_size(move), by_place.count, width},
               by_place);
  if (only_host_has_target(move)) return deliver_sums_to_host(lookup, move, sums), ends.commit(), true;

  const Segments& by_offered = lists.by_offered(lookup);
  if (has_too_long_a_sum(by_offered, lookup.offered.size(), width)) return false;
  const Buffer arrived(lookup.offered.size() * size);
  send_sums(
      lookup, sums, size,
      [&](std::size_t first, std::size_t count, Reader& in) {
        upload_from(in, arrived.data() + first * size, count * size);
      },
      [&](const Transfer& from, const Transfer& to) {
        backend.copy(arrived.data() + to.first * size, sums.data() + from.first * size, to.count * size);
      });
  if (move.fresh && ends.to) backend.clear(ends.to, move.to.bytes);
  sum_segments({GatherSum::add, ends.to, arrived.data(), real_size(move), sizeof(double), by_offered.count, width},
               by_offered);
  return ends.commit(), true;
}

template <class Plan> bool ran_on_device(bool (*run)(const Plan&, const Move&), const Plan& plan, const Move& move) {
  const Gpu::Lock lock(*Gpu::opened());
  try {
    return is_on_device(move.from) && run(plan, move);
  } catch (const DeviceIsFull&) {
    return false; // If it stays full, the next stage throws on every rank.
  }
}

} // namespace

bool is_on_device(const Extent& elements) {
  const std::lock_guard lock(Gpu::opened()->mutex);
  const std::shared_ptr<Mirror> mirror = mirror_of(elements);
  return mirror && mirror->needs_no_upload();
}

void move_along(const Route& route, const Move& move) {
  if (!ran_on_device(move.fresh ? copy_along_on_device : add_along_on_device, route, move)) move_on_host(route, move);
}

void take_by(const Lookup& lookup, const Move& move) {
  if (!ran_on_device(take_on_device, lookup, move)) take_on_host(lookup, move);
}

void sum_by(const Lookup& lookup, const Move& move) {
  if (!ran_on_device(sum_on_device, lookup, move)) sum_on_host(lookup, move);
}

} // namespace shardgrad::detail
