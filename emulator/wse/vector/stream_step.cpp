#include "tilevm/emulator/wse/vector/stream_step.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/counting.hpp"
#include "tilevm/emulator/wse/pe/ordering.hpp"
#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/emulator/wse/vector/fifo.hpp"
#include "tilevm/emulator/wse/vector/vector_unit.hpp"

namespace tilevm::wse {
namespace {

using Kind = Cursor::Kind;

// With control_transform, a control wavelet is kept in memory as its payload with these bits set.
constexpr Word control_mark = 0xc000'0000;

// One stream's turn in one cycle.
class Turn {
 public:
  Turn(Tick& tick, Stream& stream) : tick_(tick), stream_(stream), now_(tick.now) {}

  // Returns whether anything happened.
  bool take() {
    if (stream_.awaits_header) return take_header();
    if (stream_.sends_header) return send_header();
    unsigned moved = 0;
    while ((stream_.done != stream_.length || stream_.length == endless) && !stream_.message_has_ended) {
      if (moved == stream_.elements_per_cycle || !move_element()) return moved != 0 || stream_.finished;
      ++moved;
    }
    if (stream_.receives_message && !stream_.message_has_ended)
      tick_.fault("the message has more than the {} elements that there is room for", stream_.length);
    else
      finish();
    return true;
  }

  // Returns false if an operand is not ready, or the stream has ended or faulted.
  [[gnu::always_inline]] bool move_element() {
    if (!can_read(stream_.first) || !can_read(stream_.second)) return false;
    if (stream_.on_control != OnControl::nothing &&
        (meets_control(stream_.first) || meets_control(stream_.second)))
      return false;
    if (stream_.drops_data) [[unlikely]] {
      if (take_wavelet(tick_, stream_.first.colour, *stream_.first.pipe).control) ++stream_.done;
      return true;
    }
    if (!can_write(stream_.dest)) return false;

    Word value = stream_.accumulates ? stream_.dest.value : read(stream_.first);
    const bool only_copies = stream_.function <= VectorFunction::fmovs;
    if (!only_copies) value = compute_element(tick_, stream_, value, read(stream_.second));
    if (tick_.halted()) return false;
    ++stream_.done;
    write(stream_.dest, value);
    return !tick_.halted();
  }

 private:
  bool take_header() {
    Cursor& source = stream_.first.kind == Kind::fabric ? stream_.first : stream_.second;
    if (!can_read(source)) return false;
    stream_.message_has_ended = take_wavelet(tick_, source.colour, *source.pipe).control;
    stream_.awaits_header = false;
    return true;
  }

  // An empty message ends with its header.
  bool send_header() {
    if (!can_write(stream_.dest)) return false;
    send_wavelet(tick_, stream_.dest.colour, *stream_.dest.pipe, {stream_.header, stream_.length == 0});
    stream_.sends_header = false;
    return true;
  }

  [[gnu::always_inline]] bool can_read(const Cursor& source) {
    if (source.kind == Kind::fifo) return Fifo(tick_, source).can_pop() || on_fifo_refusal(source, false);
    if (source.kind != Kind::fabric || source.holds_half) return true;
    if (source.pipe->empty()) return false;
    const unsigned delay = source.pipe->delay(now_);
    if (delay != 0) tick_.again_at(now_ + delay);
    return delay == 0;
  }

  [[gnu::always_inline]] bool can_write(const Cursor& dest) {
    if (dest.kind == Kind::fifo) return Fifo(tick_, dest).can_push() || on_fifo_refusal(dest, true);
    if (dest.kind != Kind::fabric) return true;
    if (has_sent_) return false;
    if (stream_.queue_free_at[0] > now_) tick_.again_at(stream_.queue_free_at[0]);
    return stream_.queue_free_at[0] <= now_ && dest.pipe->has_room(now_);
  }

  [[gnu::always_inline]] Word read(Cursor& source) {
    if (source.kind == Kind::fabric) return receive(source);
    if (source.kind == Kind::value) return source.value;
    if (source.kind == Kind::fifo) return Fifo(tick_, source).pop();
    const Word value = load_element(tick_, source);
    source.skip(1);
    return value;
  }

  [[gnu::always_inline]] void write(Cursor& dest, Word value) {
    if (dest.kind == Kind::fabric) {
      send(dest, value);
    } else if (dest.kind == Kind::value) {
      dest.value = value;
    } else if (dest.kind == Kind::fifo) {
      Fifo(tick_, dest).push(value);
    } else {
      store_element(tick_, dest, value);
      dest.skip(1);
    }
  }

  [[gnu::always_inline]] Word receive(Cursor& source) {
    if (std::exchange(source.holds_half, false)) return source.value;
    const Wavelet wavelet = take_wavelet(tick_, source.colour, *source.pipe);
    Word payload = wavelet.payload;
    if (stream_.receives_message) stream_.message_has_ended = wavelet.control;
    if (source.has(flag::control_transform))
      payload = (payload & ~control_mark) | (wavelet.control ? control_mark : 0);
    if (source.size == 4) return payload;
    source.value = payload >> 16;
    source.holds_half = source.packed;
    return payload & 0xffff;
  }

  [[gnu::always_inline]] void send(Cursor& dest, Word value) {
    const std::optional<Wavelet> wavelet = make_wavelet(dest, value);
    if (!wavelet) return;
    send_wavelet(tick_, dest.colour, *dest.pipe, *wavelet);
    has_sent_ = true;
    if (stream_.has_shallow_queue)
      stream_.queue_free_at = {stream_.queue_free_at[1], now_ + tick_.chip().shallow_queue_cycles};
  }

  // Returns nothing for the first of two elements that share a wavelet.
  std::optional<Wavelet> make_wavelet(Cursor& dest, Word value) const {
    const bool is_last = stream_.done == stream_.length;
    if (dest.packed) {
      dest.holds_half = !dest.holds_half;
      dest.value = dest.holds_half ? value : dest.value | value << 16;
      if (dest.holds_half && !is_last) return std::nullopt;
      value = dest.value;
    }
    if (stream_.sends_message) return Wavelet{value, is_last};
    const bool advances = is_last && dest.has(flag::advance_switch);
    if (dest.has(flag::control_transform) && (value & control_mark) == control_mark)
      return Wavelet{(value & ~control_mark) ^ Word{tick_.pe.settings.control_mask} << 16, true, advances};
    if (dest.has(flag::wavelet_index_offset)) value = (value & 0xffff) | Word{stream_.index} << 16;
    return Wavelet{value, dest.has(flag::control), advances};
  }

  // Ends the stream if a control wavelet is next at this source. The wavelet stays in its queue, for a
  // control task or the next operation.
  bool meets_control(const Cursor& source) {
    if (source.kind != Kind::fabric || source.holds_half || !source.pipe->front().control) return false;
    if (stream_.on_control != OnControl::terminate) {
      stream_.completion =
          stream_.on_control == OnControl::activate ? Completion::activate : Completion::unblock;
      stream_.completion_task = stream_.on_control_task;
    }
    finish();
    return true;
  }

  // By default a synchronous operation ends at an empty or full FIFO, and a microthread waits. Always returns
  // false, since no element moves.
  bool on_fifo_refusal(const Cursor& fifo, bool is_full) {
    const unsigned actions = Fifo(tick_, fifo).actions();
    if ((actions & (is_full ? fifo_action::fault_when_full : fifo_action::fault_when_empty)) != 0)
      tick_.fault("the FIFO is {}, and its action for that is a fault", is_full ? "full" : "empty");
    else if ((actions & (is_full ? fifo_action::terminate_when_full : fifo_action::terminate_when_empty)) !=
             0)
      finish();
    else if (stream_.thread == main_thread &&
             !fifo.has(is_full ? flag::wait_when_full : flag::wait_when_empty))
      finish(false);
    return false;
  }

  void zero_source(Cursor& source) {
    if (!source.in_memory()) return;
    source.rewind();
    for (std::uint64_t element = 0; element < stream_.done && !tick_.halted(); ++element) write(source, 0);
  }

  // Makes the stream's last writes and counts its cycles. After a synchronous operation the main thread goes
  // on.
  [[gnu::noinline]] void finish(bool succeeded = true) {
    Cursor& dest = stream_.dest;
    if (stream_.writes_at_end && succeeded && stream_.done != 0) {
      if (tick_.is_checked()) check_other_store(tick_, dest.address, dest.size);
      tick_.store(dest.address, dest.size, dest.value);
    }
    for (const Cursor* cursor : {&dest, &stream_.first, &stream_.second})
      if (cursor->kind == Kind::fifo && stream_.length != endless)
        Fifo(tick_, *cursor).set_length(cursor == &dest, stream_.length - stream_.done);
    if (dest.kind == Kind::fabric) {
      if (dest.has(flag::zero_first_source)) zero_source(stream_.first);
      // A lone source counts as the second.
      if (dest.has(flag::zero_second_source))
        zero_source(stream_.second.size != 0 ? stream_.second : stream_.first);
    }

    if (tick_.is_checked()) release_at_end(tick_);

    stream_.finished = true;
    stream_.ready_at = now_;
    // Further wavelets of its colours now belong to their data tasks.
    tick_.pe.may_have_task = true;
    count_finished_stream(tick_, stream_, stream_.started_at, stream_.active_cycles + 1);
    if (stream_.thread != main_thread) {
      if (stream_.completion != Completion::nothing) stream_.ready_at += tick_.chip().microthread_finish;
    } else if (!tick_.halted()) {
      resume_main_thread(tick_, stream_, dest.value, succeeded);
    }
  }

  Tick& tick_;
  Stream& stream_;
  const Cycle now_;
  bool has_sent_ = false;
};

// The general path, which observers see: moves elements or, once the stream has finished, signals its task.
// Returns whether anything happened.
[[gnu::noinline]] bool take_turn(Tick& tick, Stream& stream) {
  bool moved = false;
  const auto act = [&] {
    if (stream.finished) {
      signal_task(tick, stream.completion, stream.completion_task);
      stream.completion = Completion::nothing;
      return moved = true;
    }
    moved = Turn(tick, stream).take();
    if (moved && tick.is_checked() && !stream.is_plain) [[unlikely]]
      order_turn(tick);
    return moved;
  };
  tick.stream = &stream;
  tick.moved_wavelet = false;
  if (tick.recorder != nullptr) [[unlikely]]
    tick.observe(tick.step_at(stream.thread, stream.address), act);
  else
    act();
  tick.stream = nullptr;
  if (moved && tick.profiler != nullptr) tick.profiler->stream_moved(tick, stream, tick.moved_wavelet);
  return moved;
}

}  // namespace

void count_finished_stream(Tick& tick, const Stream& stream, Cycle started_at, Cycle active_cycles) {
  ThreadStatistics& statistics = tick.results.threads[stream.thread];
  statistics.issuing += active_cycles;
  statistics.waiting += tick.now + 1 - started_at - active_cycles;
  if (tick.is_counted()) count_stream(tick.counts(), stream, started_at, tick.now + 1, active_cycles);
}

void resume_main_thread(Tick& tick, const Stream& stream, Word result, bool succeeded) {
  Pe& pe = tick.pe;
  tick.write_register(stream.result_register, result);
  pe.vector_result = succeeded;
  pe.state = Pe::State::running;
  pe.ready_at = tick.now + 1;
}

void lose_cycle_to_stream(Tick& tick) {
  Pe& pe = tick.pe;
  ++pe.vector_until;
  ++pe.ready_at;
  ++tick.results.threads[main_thread].waiting;
  if (tick.is_counted()) ++tick.counts()[count::stall_thread];
  tick.active_until(pe.ready_at);
}

// Streams share the PE's one issue slot, and a ramp that carries one wavelet each way in a cycle. A vector
// operation of the main thread holds back the streams below it, and loses the cycles that the others take.
void step_any_streams(Tick& tick) {
  Pe& pe = tick.pe;
  const Cycle now = tick.now;
  const bool datapath_busy = now < pe.vector_until && now >= pe.vector_from;
  unsigned resources_used = 0;
  std::uint64_t served = 0;
  bool any_finished = false;
  for (std::size_t place = 0; place < pe.streams.size() && !tick.halted(); ++place) {
    Stream& stream = *pe.streams[place];
    if (stream.ready_at > now) {
      tick.again_at(stream.ready_at);
      continue;
    }
    if (!stream.finished) {
      if ((stream.resources & resources_used) != 0 || pe.is_blocked(stream)) continue;
      if (datapath_busy && stream.rank < main_rank(pe.main_priority)) {
        tick.again_at(pe.vector_until);
        continue;
      }
      // A stream of the main thread's own rank gets every second cycle.
      if (datapath_busy && stream.rank == main_rank(pe.main_priority) && now % 2 == 0) {
        tick.again_at(now + 1);
        continue;
      }
      if (is_routine(stream) && tick.is_fast()) {
        if (!can_move_routine_element(tick, stream)) continue;
        move_routine_element(tick, stream);
      } else if (!take_turn(tick, stream)) {
        continue;
      }
      ++stream.active_cycles;
      resources_used |= stream.resources;
      served |= bit_at(place);
      if (!stream.finished || stream.ready_at > now) continue;
    }
    if (stream.completion != Completion::nothing) take_turn(tick, stream);
    tick.active_until(now + 1);
    any_finished = true;
  }
  if (served != 0) tick.made_progress();
  if (served != 0 && datapath_busy) lose_cycle_to_stream(tick);
  // Going from the back keeps the earlier places valid.
  while (served != 0) {
    const std::size_t place = std::bit_width(served) - 1;
    served ^= bit_at(place);
    requeue(pe.streams, &pe.streams[place]);
  }
  if (!any_finished) return;
  pe.may_have_task = true;
  pe.streams.erase_if([&](Stream* stream) {
    const bool is_over = stream->finished && stream->ready_at <= now;
    if (is_over) tick.results.spare_streams.push_back(stream);
    return is_over;
  });
}

}  // namespace tilevm::wse
