#include "tilevm/emulator/jit/ir/schedule.hpp"

#include <algorithm>

namespace tilevm::jit {
namespace {

bool gives_vector(const Op& op) {
  if (const auto* computed = std::get_if<Compute>(&op))
    return signature_of(computed->function).result == Type::vector;
  if (const auto* load = std::get_if<Load>(&op)) return load->access.bytes > sizeof(Word);
  return holds<ReadLanes>(op);
}

// The temporaries that are in use.
class Temporaries {
 public:
  Operand take(bool is_vector) {
    if (is_vector) return Operand::vector(take_first(live_.vectors, 0));
    return Operand::word(take_first(live_.words, first_temporary));
  }

  void release(Operand home) {
    if (home.kind == Operand::Kind::vector_register) live_.vectors.reset(home.value);
    if (home.is_word_register()) live_.words.reset(home.value);
  }

  const Live& live() const { return live_; }

 private:
  // The lowest numbers are used most, and so get the host's registers.
  static unsigned take_first(auto& taken, unsigned number) {
    while (number < taken.size() && taken[number]) ++number;
    if (number == taken.size()) throw TooManyTemporaries();
    taken.set(number);
    return number;
  }

  Live live_;
};

// A *node* is an operation of the recording, and its *home* is the register that holds its result. A home is
// one of the guest's registers where that is safe, since it saves a move, and otherwise a temporary.
class Scheduler {
 public:
  Scheduler(const Recording& recording, Routine& routine)
      : ops_(recording.ops),
        exits_(recording.exits),
        routine_(routine),
        nodes_(ops_.size()),
        exit_numbers_(exits_.size()) {}

  void run() {
    find_needed();
    find_last_uses();
    for (position_ = 0; position_ < ops_.size(); ++position_)
      if (nodes_[position_].need == Need::always) place(ops_[position_]);
  }

 private:
  enum class Need : std::uint8_t { never, in_exits, always };

  struct Node {
    Need need = Need::never;
    std::uint32_t last_use = 0;
    // Where its result first goes to one of the guest's registers, or 0.
    std::uint32_t write_back = 0;
    Operand home;
  };

  void require(const Op& op, Need need) {
    for_each_source(op, [&](Operand source) {
      if (source.is_node()) nodes_[source.value].need = std::max(nodes_[source.value].need, need);
    });
  }

  // Goes backwards from the operations that have effects. Only pure ones can be put off into an exit.
  void find_needed() {
    bool is_load_needed = false;
    for (std::size_t position = ops_.size(); position-- > 0;) {
      const Op& op = ops_[position];
      Node& node = nodes_[position];
      const Operand* destination = destination_of(op);
      const bool has_effect = destination == nullptr || !destination->is_node();
      if (has_effect || (node.need == Need::in_exits && !holds<Compute, LookUp>(op)))
        node.need = Need::always;
      is_load_needed |= holds<Load>(op) && node.need == Need::always;
      // A load whose value is not used needs no stamp, since its order cannot affect a result.
      if (const auto* claim = std::get_if<Claim>(&op); claim != nullptr && !claim->stores) {
        if (!std::exchange(is_load_needed, false) && !routine_.stamps_every_load)
          unstamped_.push_back(position);
      }
      require(op, node.need);
      if (const std::uint32_t* exit = exit_of(op))
        for (const Op& write : exits_[*exit].ops) require(write, Need::in_exits);
    }
  }

  // Notes a use of the operation's sources. A source that only exits compute keeps its own sources alive too.
  void use(const Op& op, std::uint32_t position) {
    for_each_source(op, [&](Operand source) {
      if (!source.is_node() || nodes_[source.value].last_use == position) return;
      nodes_[source.value].last_use = position;
      if (nodes_[source.value].need == Need::in_exits) use(ops_[source.value], position);
    });
  }

  void find_last_uses() {
    for (std::uint32_t position = 0; position < ops_.size(); ++position) {
      if (nodes_[position].need != Need::always) continue;
      use(ops_[position], position);
      if (const std::uint32_t* exit = exit_of(ops_[position]))
        for (const Op& write : exits_[*exit].ops) use(write, position);
      const auto* move = std::get_if<Move>(&ops_[position]);
      if (move != nullptr && move->source.is_node() && nodes_[move->source.value].write_back == 0)
        nodes_[move->source.value].write_back = position;
    }
  }

  bool overwrites(const Op& op, unsigned number) const {
    if (const auto* move = std::get_if<Move>(&op)) return move->d == Operand::word(number);
    if (const auto* write = std::get_if<WriteLanes>(&op)) return number - write->first < write->count;
    const auto* call = std::get_if<CallHelper>(&op);
    return call != nullptr && routine_.helpers[call->helper].written[number];
  }

  // Whether a register of the guest's stays as it is after one position and before another.
  bool is_kept_between(unsigned number, std::uint32_t after, std::uint32_t before) const {
    for (std::uint32_t position = after + 1; position < before; ++position)
      if (overwrites(ops_[position], number)) return false;
    return true;
  }

  // Whether an operation, or its exit, depends on what a register held before the present result.
  bool needs_old_value(const Op& op, const Move& write_back) const {
    const unsigned number = write_back.d.value;
    if (const auto* read = std::get_if<Move>(&op)) return read->source == write_back.d;
    if (const auto* read = std::get_if<ReadLanes>(&op)) return number - read->first < read->count;
    if (const auto* call = std::get_if<CallHelper>(&op); call && routine_.helpers[call->helper].read[number])
      return true;
    const std::uint32_t* exit = exit_of(op);
    return exit != nullptr && std::ranges::none_of(exits_[*exit].ops, [&](const Op& write) {
             const auto* move = std::get_if<Move>(&write);
             return move != nullptr && move->d == write_back.d && move->source == write_back.source;
           });
  }

  // Whether the present result can go straight to the register for which it is meant.
  bool may_write_early(const Node& node) const {
    const auto& write_back = std::get<Move>(ops_[node.write_back]);
    const unsigned number = write_back.d.value;
    for (std::uint32_t position = position_ + 1; position < node.write_back; ++position)
      if (nodes_[position].need == Need::always && needs_old_value(ops_[position], write_back)) return false;
    return occupied_until_[number] <= position_ && is_kept_between(number, position_, node.write_back) &&
           is_kept_between(number, node.write_back, node.last_use + 1);
  }

  Operand occupy(Operand state, const Node& node) {
    occupied_until_[state.value] = std::max(occupied_until_[state.value], node.last_use);
    return state;
  }

  Operand choose_home(const Op& op) {
    const Node& node = nodes_[position_];
    // A register's value stays where it is if it can. Its last use may be the operation that overwrites it,
    // unless that is a helper, whose exit comes afterwards.
    if (const auto* read = std::get_if<Move>(&op)) {
      const std::uint32_t end = node.last_use + (holds<CallHelper>(ops_[node.last_use]) ? 1 : 0);
      if (is_kept_between(read->source.value, position_, end)) return occupy(read->source, node);
    }
    if (node.write_back != 0 && may_write_early(node))
      return occupy(std::get<Move>(ops_[node.write_back]).d, node);
    held_.push_back(position_);
    return temporaries_.take(gives_vector(op));
  }

  void release_used_up() {
    std::erase_if(held_, [this](std::uint32_t node) {
      if (nodes_[node].last_use > position_) return false;
      temporaries_.release(nodes_[node].home);
      return true;
    });
  }

  std::uint32_t note_live() {
    routine_.live_at_calls.push_back(temporaries_.live());
    return static_cast<std::uint32_t>(routine_.live_at_calls.size() - 1);
  }

  void place(Op op) {
    for_each_source(op, [this](Operand& source) {
      if (source.is_node()) source = nodes_[source.value].home;
    });
    if (std::uint32_t* exit = exit_of(op)) *exit = place_exit(*exit);
    if (auto* call = std::get_if<CallHelper>(&op)) call->live = note_live();
    release_used_up();
    if (auto* call = std::get_if<CallFunction>(&op)) call->live = note_live();
    if (Operand* destination = destination_of(op); destination != nullptr && destination->is_node())
      *destination = nodes_[position_].home = choose_home(op);

    if (auto* claim = std::get_if<Claim>(&op)) {
      claim->stamps = claim->stamps && std::ranges::count(unstamped_, position_) == 0;
      if (!claim->stamps && !claim->checks_bounds) return;
    }
    if (const auto* move = std::get_if<Move>(&op); move != nullptr && move->d == move->source) return;
    routine_.ops.push_back(op);
  }

  // Schedules an exit's operations, which may use any temporary that is free in the block.
  class ExitScheduler {
   public:
    explicit ExitScheduler(const Scheduler& block) : block_(block), temporaries_(block.temporaries_) {}

    std::vector<Op> run(std::vector<Op> writes) {
      for (Op& write : writes) for_each_source(write, [this](Operand& source) { source = home_of(source); });
      std::erase_if(writes, [](const Op& write) {
        const auto* move = std::get_if<Move>(&write);
        return move != nullptr && move->d == move->source;
      });
      // The writes must seem to happen at once, so a source that one of them overwrites is copied first.
      for (Op& write : writes) {
        auto* move = std::get_if<Move>(&write);
        const auto overwrites_source = [&](const Op& other) {
          return block_.overwrites(other, move->source.value);
        };
        if (move == nullptr || !move->source.is_state() || std::ranges::none_of(writes, overwrites_source))
          continue;
        const Operand copy = temporaries_.take(false);
        ops_.emplace_back(Move{copy, std::exchange(move->source, copy)});
      }
      ops_.insert(ops_.end(), writes.begin(), writes.end());
      return std::move(ops_);
    }

   private:
    Operand home_of(Operand source) {
      if (!source.is_node()) return source;
      if (block_.nodes_[source.value].need == Need::always) return block_.nodes_[source.value].home;
      for (const auto& [node, home] : computed_)
        if (node == source) return home;
      Op op = block_.ops_[source.value];
      for_each_source(op, [this](Operand& inner) { inner = home_of(inner); });
      const Operand home = *destination_of(op) = temporaries_.take(gives_vector(op));
      ops_.push_back(op);
      computed_.emplace_back(source, home);
      return home;
    }

    const Scheduler& block_;
    Temporaries temporaries_;
    std::vector<std::pair<Operand, Operand>> computed_;
    std::vector<Op> ops_;
  };

  std::uint32_t place_exit(std::uint32_t recorded) {
    std::optional<std::uint32_t>& number = exit_numbers_[recorded];
    if (!number) {
      number = routine_.exits.size();
      const Exit& exit = exits_[recorded];
      routine_.exits.push_back({exit.kind, exit.address, exit.spent, ExitScheduler(*this).run(exit.ops)});
    }
    return *number;
  }

  const std::vector<Op>& ops_;
  const std::vector<Exit>& exits_;
  Routine& routine_;
  std::vector<Node> nodes_;
  std::vector<std::optional<std::uint32_t>> exit_numbers_;
  // The claims of loads whose values are not used.
  std::vector<std::uint32_t> unstamped_;

  std::uint32_t position_ = 0;
  Temporaries temporaries_;
  // The nodes that have temporaries.
  std::vector<std::uint32_t> held_;
  // For each of the guest's registers, the last use of a node whose home it is.
  std::array<std::uint32_t, first_temporary> occupied_until_{};
};

}  // namespace

void schedule(const Recording& recording, Routine& routine) { Scheduler(recording, routine).run(); }

}  // namespace tilevm::jit
