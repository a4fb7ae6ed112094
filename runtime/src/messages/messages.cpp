#include "ad/own_cotangents.h"
#include "messages/collectives.h"
#include "messages/point_to_point.h"

#include <shardgrad/exec/collectives.h>

#include <deque>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

class Exchanges final : public MessageLog {
public:
  CallWords next_call;

  Exchanges() { post_.channel->begin_sweep(); }
  static Exchanges& of(const Tape& tape) { return static_cast<Exchanges&>(*tape.own_cotangents->messages); }

  // Ranks run a checkpointed loop's steps again in orders of their own, so those send nothing.
  Exchange& pass(Tape& tape, const MessageSite& site, const Layers& buffers, const Layers& shadows) {
    const bool is_journaled = site.stream != 0 && journal_mode(tape) != Journal::Mode::idle;
    const std::size_t number = is_journaled ? recall_scalar(tape, site.stream, all_.size()) : all_.size();
    const bool is_new = number == all_.size();
    Exchange& exchange = is_new ? all_.emplace_back(post_, site, buffers, is_journaled) : all_[number];
    exchange.record(shadows);
    if (!is_new) exchange.repeat(buffers);
    else if (site.routine >= Routine::Bcast) run_collective(exchange, next_call);
    else point_to_point_.run(exchange, next_call, is_journaled ? 1 + tape.journal->steps_ended() : 0);
    return exchange;
  }

  std::vector<int> end_forward_sweep() override {
    point_to_point_.abandon_receives();
    std::vector<int> lowest = post_.ledger.settle();
    if (const char* const where = post_.ledger.lost_tangent()) post_.note_lost_derivative(where);
    throw_any_fault();
    return lowest;
  }
  void begin_reverse_sweep() override { post_.channel->begin_sweep(); }
  void end_reverse_sweep() override { throw_any_fault(); }

private:
  void throw_any_fault() const {
    throw_if_any_failed(post_.fault.empty() ? nullptr : std::make_exception_ptr(std::logic_error(post_.fault)));
  }

  Post post_;
  PointToPoint point_to_point_;
  std::deque<Exchange> all_;
};

} // namespace

void track_messages(Tape& tape) { tape.own_cotangents->messages = &tape.make<Exchanges>(); }

void note_words(Tape& tape, std::initializer_list<std::uint64_t> words) { Exchanges::of(tape).next_call.words = words; }

void* pass_message(Tape& tape, const MessageSite& site, std::initializer_list<const void*> buffers,
                   std::initializer_list<const void*> shadows) {
  return static_cast<RuleRecord*>(&Exchanges::of(tape).pass(tape, site, Layers(buffers), Layers(shadows)));
}

} // namespace shardgrad::detail
