#include "tilevm/emulator/wse/memo/recorder.hpp"

#include "tilevm/emulator/wse/processor/processor.hpp"
#include "tilevm/emulator/wse/router/crossbar.hpp"
#include "tilevm/emulator/wse/vector/stream_step.hpp"

namespace tilevm::wse {
namespace {

// Later than anything that a tick waits for, apart from its main thread.
constexpr Cycle far_off = 1U << 30;

class Recorder {
 public:
  Recorder(Tick& tick, std::size_t index, const ControlState& from, const TickInput& input, PePacker& packer,
           DeferredMoves& moves)
      : tick_(tick),
        pe_(tick.pe),
        index_(index),
        from_(from),
        input_(input),
        packer_(packer),
        moves_(moves),
        sequel_{input.step == MainStep::steers ? 0 : from_.colours_in_play, from_.colours_in_play,
                from_.wiring->forwardings},
        // Instructions on data may have given warnings that the state does not know of.
        is_memoisable_(from_.is_memoisable && input.step != MainStep::is_unmemoisable &&
                       pe_.warned == from_.setup->warned && !tick.halted()) {}

  // The order is that of run_cycle, in engine/cycle.hpp.
  void run(std::span<const LinkLoad> loads) {
    const Cycle active_before = std::exchange(tick_.results.active_until, 0);
    if (!pe_.streams.empty()) run_streams();
    if (pe_.flushing != 0) finish_flushes(tick_);
    run_main_thread();
    if (pe_.router.busy != 0) run_router(loads);
    note_times();
    tick_.active_until(active_before);
  }

  FullTick pack(PackedPe& packed, Memo& memo) {
    const Setup& setup_before = *packed.setup;
    packer_.describe(tick_, index_, packed, transition_.is_idle ? packed.since : tick_.now, sequel_);
    const ControlState& to = packed.control();
    transition_.to = packed.last->to;
    transition_.numbers = packed.numbers;
    effects_.wiring = to.wiring;
    effects_.runs_main_thread = concerns_main_thread_ && to.activity == Pe::State::running;
    const bool is_recorded =
        is_memoisable_ && to.is_memoisable && record_setup(setup_before, *packed.setup, to);
    if (is_recorded && started_ != nullptr) record_stream_start(to);
    for (const LinkLoad load : to.link_loads) pe_.router.lanes[load.colour]->outputs[load.side]->clear();
    PePacker::clear(pe_, tick_.results);

    // A tick that is not recorded may have changed what the waiting instruction depends on, as a swap does.
    const FullTick done{transition_, details_, effects_.runs_main_thread || !is_recorded};
    if (!is_recorded) return done;
    transition_.moves = moved_;
    effects_.rerouted_moves = effects_.rerouted & moved_;
    effects_.changed_seats |= effects_.finished_seats;
    if (has_effects()) transition_.effects = memo.intern(effects_);
    memo.add(input_.key, transition_);
    return done;
  }

 private:
  bool has_effects() const {
    return effects_.wiring != from_.wiring || !effects_.actions.empty() || effects_.rerouted != 0 ||
           effects_.runs_main_thread;
  }
  bool is_due() const { return input_.step != MainStep::waits; }
  void add(const Action& action) { effects_.actions.push_back(action); }

  // Returns false if the change of setup is not one that a transition can make.
  bool record_setup(const Setup& before, const Setup& after, const ControlState& to) {
    // A transition neither gives a warning nor makes a lane.
    if (after.warned != before.warned || (after.listed_colours & ~before.listed_colours) != 0) return false;
    each_bit(from_.colours_in_play, [&](unsigned colour) {
      const bool stays = (to.colours_in_play >> colour & 1) != 0;
      if (!stays || to.wiring->forwardings[colour] != from_.wiring->forwardings[colour])
        effects_.rerouted |= 1U << colour;
    });
    if (!from_.has_whole_setup && input_.step != MainStep::steers &&
        !reach_beyond_view(from_, input_.key.signals))
      return &after == &before && !to.has_whole_setup;
    if (&after != &before) add(action::SetSetup{&after});
    return true;
  }

  // The wavelet that was first in a delivery pipe before the tick.
  const QueuedWavelet& first_delivered(unsigned colour) const {
    return *std::ranges::find_if(from_.wavelets, [&](const QueuedWavelet& wavelet) {
      return wavelet.colour == colour && wavelet.side == delivery_side;
    });
  }

  // The stream in this seat has had a turn.
  void record_turn(const Stream& stream, std::uint8_t seat) {
    // A buffer does not hold a control wavelet's payload as the routers have left it. And a stream that has
    // met one has ended after a number of turns that the state does not know.
    for (const Cursor* source : {&stream.first, &stream.second})
      if (source->kind == Cursor::Kind::fabric && first_delivered(source->colour).control)
        is_memoisable_ = false;
    if (!stream.finished) {
      moved_ |= 1U << mover_in_seat(seat);
      return;
    }
    add(action::FinishStream{seat, &packer_.shape_of(stream, tick_.now)->stream});
    effects_.finished_seats |= 1U << seat;
    if (stream.thread == main_thread) concerns_main_thread_ = true;
  }

  void run_streams() {
    // By seat, the stream and its turns so far.
    std::array<std::pair<const Stream*, Cycle>, memoised_seats> seated{};
    for (std::size_t place = 0; place < from_.seats.size(); ++place)
      if (from_.seats[place] < memoised_seats)
        seated[from_.seats[place]] = {pe_.streams[place], pe_.streams[place]->active_cycles};
    // The main thread has a timer of its own, so the end of its vector operation must not set the sleep.
    const Cycle postponement = pe_.vector_until > tick_.now ? far_off : 0;
    const Cycle vector_until = pe_.vector_until += postponement;
    step_any_streams(tick_);
    const bool has_lost_cycle = pe_.vector_until != vector_until;
    pe_.vector_until -= postponement;

    for (std::uint8_t seat = 0; seat < memoised_seats && is_memoisable_; ++seat)
      if (const auto [stream, turns] = seated[seat]; stream != nullptr && stream->active_cycles != turns)
        record_turn(*stream, seat);
    if (!has_lost_cycle) return;
    add(action::LoseCycle{});
    concerns_main_thread_ = true;
  }

  // The stream's seat is known only once the PE has been described. It takes its scalars from the
  // instruction, so the action goes before the one that retires that.
  void record_stream_start(const ControlState& to) {
    const std::size_t place = std::ranges::find(pe_.streams, started_) - pe_.streams.begin();
    const std::uint8_t seat = to.seats[place];
    effects_.changed_seats |= 1U << seat;
    const auto is_retire = [](const Action& action) {
      return std::holds_alternative<action::Retire>(action);
    };
    effects_.actions.insert(
        std::ranges::find_if(effects_.actions, is_retire),
        action::StartStream{seat, moves_.progress(index_, seat).positions, to.streams[place]});
  }

  void record_instruction(const Operation& op) {
    if (input_.step == MainStep::works_on_data) return add(action::Execute{});
    const auto service = static_cast<Service>(op.condition);
    if (service == Service::vector) {
      const auto is_new = [&](const Stream* stream) { return stream->started_at > tick_.now; };
      const auto started = std::ranges::find_if(pe_.streams, is_new);
      if (started == pe_.streams.end()) return add(action::Execute{});
      started_ = *started;
      // The sources of faddhs may have changed places.
      if (started_->function == VectorFunction::faddhs && started_->second.kind == Cursor::Kind::value)
        is_memoisable_ = false;
      for (const std::uint8_t number : {op.e, op.a, started_->second.size != 0 ? op.b : op.a})
        if (const Dsr& dsr = *pe_.find_dsr(number);
            dsr.holds == Dsr::Holds::descriptor && (dsr.options & option::save_address) != 0)
          add(action::AdvanceDsr{number, dsr.descriptor.address, dsr.position});
    }
    if (service == Service::get_config) add(action::SetRegister{op.d, pe_.registers[op.d]});
    add(action::Retire{static_cast<std::uint32_t>(pe_.ready_at - tick_.now)});
  }

  // The colours from whose delivery pipes a wavelet has been taken in this cycle.
  std::uint32_t taken_colours(std::uint32_t among) const {
    std::uint32_t colours = 0;
    each_bit(among, [&](unsigned colour) {
      if (pe_.router.lanes[colour]->delivery->was_popped_in(tick_.now)) colours |= 1U << colour;
    });
    return colours;
  }

  void record_task_start(std::uint32_t taken) {
    each_bit(taken, [&](unsigned colour) {
      const QueuedWavelet& wavelet = first_delivered(colour);
      if (wavelet.control)
        add(action::TakeCommand{wavelet.colour, wavelet.command});
      else
        add(action::TakeData{wavelet.colour});
    });
    // The wavelet that ends a message gives its task no argument.
    if ((taken & pe_.router.message_colours) != 0) is_memoisable_ = false;
    add(action::StartTask{pe_.task_entry, pe_.tasks.served});
  }

  void run_main_thread() {
    concerns_main_thread_ |= is_due();
    const bool is_running = pe_.state == Pe::State::running;
    if (is_running ? pe_.ready_at > tick_.now : pe_.state != Pe::State::idle) return;
    const Slot* slot = is_running ? pe_.code->at(pe_.pc) : nullptr;
    const std::uint32_t calls_taken = pe_.tasks.calls_taken;
    const std::uint64_t& instructions = tick_.results.threads[main_thread].instructions;
    const std::uint64_t instructions_before = instructions;
    const std::uint32_t untouched = pe_.router.delivered & ~taken_colours(pe_.router.delivered);

    const bool goes_on = step_main_thread(tick_);
    if (goes_on) tick_.active_until(pe_.ready_at);
    concerns_main_thread_ |= goes_on;
    // An input describes only one instruction, and no call of the host's.
    if (instructions - instructions_before != (slot != nullptr ? 1 : 0) || pe_.microthread_wait != 0 ||
        pe_.tasks.calls_taken != calls_taken || tick_.mapped_configuration || tick_.halted())
      is_memoisable_ = false;
    if (!is_memoisable_) return;
    if (slot != nullptr)
      record_instruction(slot->operation);
    else if (goes_on)
      record_task_start(taken_colours(untouched));
    if (pe_.tasks.in_host_call != from_.tasks.in_host_call)
      add(action::SetInHostCall{pe_.tasks.in_host_call});
  }

  // What a lane has given out so far.
  struct LaneOutput {
    unsigned delivered = 0;
    std::uint64_t lost = 0;
  };

  LaneOutput output_of(unsigned colour) const {
    const Lane& lane = *pe_.router.lanes[colour];
    return {lane.delivery != nullptr ? lane.delivery->size() : 0, lane.lost};
  }

  // Gives a credit for each wavelet that has left one of the lane's links, and records the lane's move.
  void record_lane(unsigned colour, LaneOutput before) {
    const Router& router = pe_.router;
    const Lane& lane = *router.lanes[colour];
    // Only otherwise does a colour move at most one wavelet in a cycle, and that one its own.
    if (lane.host != nullptr || router.has_swaps || router.carries_messages(colour)) is_memoisable_ = false;
    // A range filter goes by each wavelet's index, which is data.
    if (lane.route.filter.kind == FilterKind::range) is_memoisable_ = false;
    const LaneOutput after = output_of(colour);
    Forwarding forwarding{.to = static_cast<Sides>(after.delivered != before.delivered ? ramp_bit : 0),
                          .is_lost = after.lost != before.lost};
    for (unsigned side = 0; side < sent_colours_.size(); ++side)
      if (sent_colours_[side] == colour) forwarding.to |= 1U << side;
    for (std::uint8_t side = 0; side < side_count; ++side) {
      if (lane.inputs[side] == nullptr || !lane.inputs[side]->was_popped_in(tick_.now)) continue;
      if ((tick_.fabric.inward_sides(pe_) >> side & 1) != 0) details_[side].credits |= 1U << colour;
      forwarding.from = side;
      moved_ |= 1U << colour;
      sequel_.forwardings[colour] = forwarding;
      sequel_.forwarded_colours |= 1U << colour;
      sequel_.colours_in_play |= 1U << colour;
    }
  }

  // Passes the payloads of the wavelets that have gone over links on to their buffers. Returns the sides that
  // have carried a control wavelet.
  Sides collect_sent_wavelets(std::span<const LinkLoad> loads_before) {
    Sides control_sides = 0;
    for (const LinkLoad load : packer_.link_loads(tick_)) {
      if (std::ranges::find(loads_before, load) != loads_before.end()) continue;
      const Wavelet wavelet = pe_.router.lanes[load.colour]->outputs[load.side]->back();
      sent_colours_[load.side] = load.colour;
      moves_.pass_on(index_, load.colour, load.side, wavelet.payload);
      if (!wavelet.control) continue;
      details_[load.side].command = wavelet.payload;
      control_sides |= 1U << load.side;
    }
    return control_sides;
  }

  void run_router(std::span<const LinkLoad> loads_before) {
    const std::uint32_t busy = pe_.router.busy;
    std::array<LaneOutput, colour_count> before;
    each_bit(busy, [&](unsigned colour) { before[colour] = output_of(colour); });
    step_router(tick_);
    const Sides control_sides = collect_sent_wavelets(loads_before);
    each_bit(busy, [&](unsigned colour) { record_lane(colour, before[colour]); });

    for (std::uint8_t side = 0; side < ramp; ++side) {
      const Signal signal(sent_colours_[side], (control_sides >> side & 1) != 0, details_[side].credits);
      transition_.signals[side] = signal;
      if (signal) transition_.flags |= 1U << side;
      if (signal.has_detail()) add(action::SendDetail{side, details_[side]});
    }
  }

  void note_times() {
    const bool is_active = tick_.results.active_until > tick_.now;
    if (tick_.next - tick_.now < far_off)
      transition_.flags |=
          std::clamp<Cycle>(tick_.next - tick_.now, 1, longest_sleep) * Transition::one_cycle_sleep;
    if (is_active) transition_.flags |= Transition::active_flag;
    transition_.is_idle = !is_active && !is_due() && input_.key.signals == Signals{};
  }

  Tick& tick_;
  Pe& pe_;
  std::size_t index_;
  const ControlState& from_;
  const TickInput& input_;
  PePacker& packer_;
  DeferredMoves& moves_;
  Sequel sequel_;
  bool is_memoisable_;
  Transition transition_;
  Effects effects_;
  // A bit for each mover that has moved.
  std::uint32_t moved_ = 0;
  // The main thread may now be ready in another cycle than before.
  bool concerns_main_thread_ = false;
  // The stream that the main thread has started, if any.
  const Stream* started_ = nullptr;
  // Both are by side.
  std::array<std::optional<unsigned>, 4> sent_colours_;
  SignalDetails details_{};
};

}  // namespace

FullTick run_full_tick(Tick& tick, std::size_t index, PackedPe& packed, const SignalDetails& heard,
                       const TickInput& input, Memo& memo, PePacker& packer, DeferredMoves& moves) {
  Recorder recorder(tick, index, packed.control(), input, packer, moves);
  const std::span<const LinkLoad> loads = packer.unpack(tick, index, packed, {input.key.signals, heard});
  for (const LinkLoad load : loads) PePacker::fill(tick, load);
  recorder.run(loads);
  return recorder.pack(packed, memo);
}

}  // namespace tilevm::wse
