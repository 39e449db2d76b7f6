#include "tilevm/tests/ipu/random_program.hpp"

#include "tilevm/isa/ipu/float_unit.hpp"
#include "tilevm/support/bits.hpp"
#include "tilevm/tests/ipu/random_protocols.hpp"

namespace tilevm::ipu::test {
namespace {

// Loops and calls nest this deep, with a counter register for each.
constexpr Word deepest = 2;

template <class Index>
constexpr Word control_index(Index control) {
  return static_cast<Word>(control);
}

class RandomProgramWriter {
 public:
  explicit RandomProgramWriter(std::uint32_t seed)
      : dice_(seed),
        chip_(as_ipu(chip_named(dice_.pick({"mk1", "mk2", "mk2", "mk21"})))),
        may_fault_(dice_.one_in(4)),
        is_long_(dice_.one_in(64)),
        protocols_in_16_(dice_.pick<Word>({0, 0, 1, 2, 6})),
        layout_(dice_, chip_, may_fault_),
        roles_(dice_),
        out_(chip_),
        instructions_(dice_, chip_, roles_),
        accesses_(dice_, chip_, layout_, roles_, instructions_, out_, may_fault_),
        protocols_(dice_, layout_, roles_, out_) {}

  RandomProgram write() {
    for (Word count = 1 + dice_.below(3); count != 0; --count) routines_.push_back(add_worker_routine());
    const Word entry = add_supervisor_routine();
    add_data();
    const Cycle longest = is_long_ ? 600'000 : 30'000;
    return {out_.finish(entry), dice_.one_in(6) ? dice_.below(longest >> dice_.below(9)) : longest};
  }

 private:
  void add_data() {
    std::vector<Word> deltas(256);
    // Each word holds two 16-bit deltas, which are multiples of 8 below 256.
    for (Word& two : deltas) two = dice_.word() & 0x00f8'00f8;
    out_.add_data(layout_.deltas, deltas);
    constexpr Word bytes = DataLayout::bytes_before_area + DataLayout::bytes_in_area;
    // Compiled code leaves edge values to the interpreter, so it runs longest where there are few.
    const Word most_edges_in_256 = dice_.pick<Word>({0, 2, 256, 256});
    for (const Word area : layout_.areas)
      out_.add_data(area - DataLayout::bytes_before_area,
                    random_words(dice_, bytes / sizeof(Word), most_edges_in_256));
  }

  Word data_register() { return dice_.pick(roles_.data); }
  Word aux_register() { return reg::a0 + dice_.below(8); }
  // Whether to emit something that may fault.
  bool takes_risk(Word one_in) { return may_fault_ && dice_.one_in(one_in); }

  // The supervisor's part.

  Word add_supervisor_routine() {
    out_.write_for_supervisor(true);
    const Word entry = out_.here();
    add_weights(chip_.weight_count());
    add_loop(0, dice_.pick<Word>({1, 1, 2, 3}), [this] {
      for (Word phases = 1 + dice_.below(2); phases != 0; --phases) add_phase();
    });
    add_blocks(0, dice_.below(2));
    out_.add("bri label", {chip_.host_return_address()});
    return entry;
  }

  void add_phase() {
    put_supervisor_control(SupervisorControl::initial_float_control, float_control());
    if (chip_.generation == Generation::mk21) {
      put_supervisor_control(SupervisorControl::initial_quarter_formats, dice_.below(4));
      put_supervisor_control(SupervisorControl::initial_quarter_scale,
                             dice_.pick<Word>({0, dice_.below(64)}));
    }
    const Word entry = roles_.data[0];
    const Word base = roles_.data[1];
    if (dice_.one_in(2)) {
      if (!takes_risk(16)) out_.add("sync u4", {local_sync_zone});
      out_.add_constant(entry, dice_.pick(routines_));
      out_.add("runall m, m, u16", {entry, reg::mzero, 1});
    } else {
      // Fewer than six workers leave the supervisor some turns.
      out_.add_constant(base, 0 - chip_.region0);
      for (Word number = 1 + dice_.below(most_workers); number-- != 0;) {
        out_.add_constant(entry, dice_.pick(routines_));
        out_.add("run m, m, u16", {entry, base, number});
      }
    }
    add_blocks(1, dice_.pick<Word>({0, 1, 3, 6}));
  }

  void put_supervisor_control(SupervisorControl control, Word value) {
    out_.add_constant(roles_.data[0], value);
    out_.add("put scsr, m", {control_index(control), roles_.data[0]});
  }

  void add_weights(Word count) {
    put_supervisor_control(SupervisorControl::weight_pointer,
                           layout_.areas[1 + dice_.below(3)] + 16 * dice_.below(64));
    const Word first = 2 * dice_.below((chip_.weight_count() - count) / 2 + 1);
    const bool in_pairs = count > 2 || dice_.one_in(2);
    for (Word index = first; index < first + count; index += in_pairs ? 2 : 1)
      out_.add(in_pairs ? "ld128putcs u8" : "ld64putcs u8", {index});
  }

  void add_supervisor_system_block() {
    using enum SupervisorControl;
    switch (dice_.below(6)) {
      case 0: return add_weights(dice_.pick<Word>({2, 2, 8}));
      case 1: return put_supervisor_control(control, dice_.below(8));
      case 2: out_.add("put scsr, m", {control_index(debug_data), roles_.checksum}); return;
      case 3: out_.add("sync u4", {local_sync_zone}); return;
      default:
        out_.add("get m, scsr", {roles_.data[0],
                                 control_index(dice_.pick({status, count_low, debug_data, context_status}))});
        protocols_.add_to_checksum(roles_.data[0]);
    }
  }

  // A worker's part.

  Word add_worker_routine() {
    const Word entry = out_.here();
    add_reload(0xff);
    for (const Word data : roles_.data)
      out_.add("ld32 m, m, u12", {data, roles_.pointers[0], dice_.below(16)});
    if (dice_.one_in(3)) add_delay();
    const Word passes = is_long_ ? dice_.pick<Word>({1, 30, 300}) : dice_.pick<Word>({1, 1, 2, 4});
    add_loop(0, passes, [this] { add_blocks(1, 1 + dice_.below(8)); });
    if (dice_.one_in(8))
      out_.add("bri label", {chip_.host_return_address()});
    else
      add_exit();
    return entry;
  }

  void add_exit() {
    out_.add(dice_.pick({"exitz m", "exitnz m", "exitneg m", "exitpos m"}), {data_register()});
  }

  // Takes the workers out of step, by a few slots or by many.
  void add_delay() {
    const Word slots = roles_.data[0];
    out_.add("mul m, m, s16", {slots, reg::vertex_base, dice_.pick<Word>({1, 5, is_long_ ? 200U : 20U})});
    if (dice_.one_in(2)) out_.add("and m, m, u12", {slots, slots, dice_.word() & 0xfff});
    out_.add("brnzdec m, label", {slots, out_.here()});
  }

  // Arithmetic soon turns its values into zeros or NaNs, so fresh ones are loaded often. `registers` has a
  // bit for each auxiliary register to load.
  void add_reload(Word registers) {
    const Word pointer = roles_.pointers[0];
    accesses_.aim_pointer(pointer, dice_.pick(layout_.areas), sizeof(Pair));
    add_loads(registers);
  }

  void add_loads(Word registers) {
    for (Word pair = 0; pair < 8; pair += 2)
      if ((registers >> pair & 3) != 0)
        out_.add("ld64step aa, m, m+=, s8", {reg::a0 + pair, reg::mzero, roles_.pointers[0], 1});
  }

  void add_aux_to_checksum(Word source) {
    out_.add("atom m, a", {roles_.data[0], source});
    protocols_.add_to_checksum(roles_.data[0]);
  }

  // The flags are sticky, so one that is raised wrongly shows only if they are cleared now and then.
  void add_flags_to_checksum(Word scratch) {
    out_.add("uget a, fcsr", {scratch, control_index(FloatControl::status)});
    out_.add("uput fcsr, a", {control_index(FloatControl::clear), scratch});
    add_aux_to_checksum(scratch);
  }

  // Tries a few instructions on a stream of fresh operands, and keeps every result.
  void add_probe(Word depth) {
    std::vector<Operation> probed(dice_.pick({1, 1, 2, 4}));
    Footprint used;
    for (Operation& op : probed) {
      op = instructions_.aux_pipe(instruction("nop", {}));
      used.reads |= footprint_of(op).reads;
      used.writes |= footprint_of(op).writes;
    }
    accesses_.aim_pointer(roles_.pointers[0], dice_.pick(layout_.areas), sizeof(Pair));
    add_loop(depth, 4 + dice_.below(20), [&] {
      add_loads(used.reads >> reg::a0);
      for (const Operation& op : probed) out_.add(op);
      each_bit(used.writes & reg::writable, [this](unsigned number) { add_aux_to_checksum(number); });
      if (!dice_.one_in(4)) add_flags_to_checksum(aux_register());
    });
  }

  Word float_control() {
    return dice_.pick<Word>({0, 0, fp::stochastic_rounding}) | dice_.pick<Word>({0, fp::nan_on_overflow}) |
           (takes_risk(3) ? dice_.below(8) : 0);
  }

  void add_float_control_block() {
    using enum FloatControl;
    const Word value = aux_register();
    const auto any = static_cast<FloatControl>(
        dice_.below(1 + control_index(chip_.generation == Generation::mk21 ? quarter_scale : scale)));
    const FloatControl which = dice_.pick({control, clear, scale, any});
    if (dice_.one_in(3)) {
      add_aux_maybe_bundled(instruction("uget a, fcsr", {value, control_index(any)}));
      return add_aux_to_checksum(value);
    }
    if (which == control) out_.add_constant(value, float_control());
    add_aux_maybe_bundled(instruction("uput fcsr, a", {control_index(which), value}));
  }

  void add_worker_system_block() {
    using enum WorkerControl;
    if (dice_.one_in(4)) {
      add_maybe_bundled(instruction("put wcsr, m", {control_index(debug_data), roles_.checksum}));
      return;
    }
    const WorkerControl which = dice_.pick({pc, status, vertex_base, worker_base, repeat_count, repeat_first,
                                            repeat_end, count_low, count_low, count_high, debug_data});
    add_maybe_bundled(instruction("get m, wcsr", {roles_.data[0], control_index(which)}));
    protocols_.add_to_checksum(roles_.data[0]);
  }

  void add_repeat() {
    accesses_.aim();
    const Word bundles = dice_.pick<Word>({1, 1, 1, 2, 2, 3, 4, 4, 8, 19});
    const Word most = is_long_ && dice_.one_in(4) ? 2047 : dice_.pick<Word>({3, 15, 31, 63});
    const Word count = roles_.data[0];
    const bool counts_in_register = dice_.one_in(2);
    if (counts_in_register) {
      out_.add("and m, m, u12", {count, data_register(), most});
      // The chip ignores the count's high bits.
      if (dice_.one_in(8)) out_.add("or m, m, hi12", {count, count, dice_.word() << 20});
    }
    // A jump past the `rpt` runs the body, or the end of it, once.
    const Word bypass = dice_.one_in(8) ? out_.add("brneg m, label", {data_register()}) : 0;
    const Word bypassed_bundles = dice_.below(bundles);
    const bool is_bundled = dice_.one_in(2);
    // The body must begin on a bundle boundary, which a `nop` provides or, rarely, spoils.
    const bool would_align = (out_.here() % bundle_bytes == 0) == is_bundled;
    if (would_align == takes_risk(64)) out_.add("nop", {});
    const Operation repeat = counts_in_register
                                 ? instruction("rpt m, u8", {count, bundles - 1})
                                 : instruction("rpt u12, u8", {dice_.below(most), bundles - 1});
    add_group(repeat, is_bundled);
    for (Word index = 0; index < bundles; ++index) {
      if (bypass != 0 && index == bypassed_bundles) out_.land_here(bypass);
      const Operation main = takes_risk(100)   ? instruction("get m, wcsr", {data_register()})
                             : dice_.one_in(5) ? instructions_.main_pipe(false)
                                               : accesses_.draw();
      out_.add_bundle(main, dice_.one_in(8) ? instruction("fnop", {}) : instructions_.aux_pipe(main));
    }
    add_aux_to_checksum(aux_register());
  }

  // What both kinds of context run.

  void add_blocks(Word depth, Word count) {
    for (; count != 0; --count) {
      if (dice_.below(16) < protocols_in_16_)
        protocols_.add_any();
      else if (takes_risk(40))
        add_conditional([this] { add_mistake(); });
      else if (out_.is_supervisor() || dice_.one_in(2))
        add_common_block(depth);
      else
        add_worker_block(depth);
    }
  }

  void add_common_block(Word depth) {
    const auto add_nested_blocks = [&] { add_blocks(depth + 1, 1 + dice_.below(3)); };
    switch (dice_.below(depth < deepest ? 9 : 5)) {
      case 0:
      case 1: return add_computation();
      case 2: accesses_.aim(); return add_accesses();
      case 3: return add_conditional([&] { add_blocks(depth, 1); });
      case 4: return out_.is_supervisor() ? add_supervisor_system_block() : add_worker_system_block();
      case 5: return add_loop(depth, 1 + dice_.below(6), add_nested_blocks);
      case 6: return add_calls(depth, add_nested_blocks);
      default:
        accesses_.aim();
        add_loop(depth, 1 + dice_.below(is_long_ ? 200 : 30), [this] { add_accesses(); });
    }
  }

  void add_worker_block(Word depth) {
    switch (dice_.below(depth < deepest ? 12 : 8)) {
      case 0: return add_reload(dice_.word());
      case 1: return add_float_control_block();
      case 2: return add_flags_to_checksum(aux_register());
      case 3: return dice_.one_in(4) ? add_conditional([this] { add_exit(); }) : add_delay();
      case 4:
      case 5:
      case 6:
      case 7: return add_repeat();
      default: add_probe(depth);
    }
  }

  void add_computation() {
    for (Word count = 1 + dice_.below(6); count != 0; --count) {
      if (out_.is_supervisor() || dice_.one_in(2))
        add_maybe_bundled(instructions_.main_pipe(out_.is_supervisor()));
      else
        out_.add(instructions_.aux_pipe(instruction("nop", {})));
    }
    protocols_.add_to_checksum(data_register());
  }

  void add_accesses() {
    for (Word count = 1 + dice_.below(4); count != 0; --count) add_maybe_bundled(accesses_.draw());
    if (dice_.one_in(2)) protocols_.add_to_checksum(data_register());
    if (!out_.is_supervisor() && dice_.one_in(2)) add_aux_to_checksum(aux_register());
  }

  void add_mistake() {
    const Word target = roles_.data[0];
    switch (dice_.below(5)) {
      case 0: out_.add("trap u4", {dice_.below(16)}); return;
      case 1: out_.add(out_.is_supervisor() ? "fnop" : "ld64putcs u8", {}); return;
      case 2: add_maybe_bundled(instruction("bri label", {chip_.region1 - instruction_bytes})); return;
      case 3: add_maybe_bundled(instruction("br m", {data_register()})); return;
      default:
        // Anywhere in the code so far, the middle of a bundle included.
        out_.add_constant(target, chip_.region0 + 2 * dice_.below((out_.here() - chip_.region0) / 2));
        add_maybe_bundled(instruction("br m", {target}));
    }
  }

  void add_conditional(auto add_body) {
    const Word condition = data_register();
    if (dice_.one_in(2))
      out_.add("and m, m, u12", {condition, dice_.pick<Word>({reg::vertex_base, roles_.checksum}), 12});
    const Word branch = add_maybe_bundled(instruction(
        dice_.pick({"brz m, label", "brnz m, label", "brneg m, label", "brpos m, label"}), {condition}));
    add_body();
    out_.land_here(branch);
  }

  void add_loop(Word depth, Word passes, auto add_body) {
    const Word counter = roles_.counters[depth];
    out_.add_constant(counter, passes - 1);
    const Word top = out_.here();
    add_body();
    add_maybe_bundled(instruction("brnzdec m, label", {counter, top}));
  }

  void add_calls(Word depth, auto add_body) {
    const Word link = roles_.counters[depth];
    const Word past_function = out_.add("bri label", {});
    const Word function = out_.here();
    add_body();
    add_maybe_bundled(instruction("br m", {link}));
    out_.land_here(past_function);
    for (Word calls = 1 + dice_.below(2); calls != 0; --calls)
      add_maybe_bundled(instruction("call m, label", {link, function}));
  }

  Word add_maybe_bundled(const Operation& main) {
    return add_group(main, !out_.is_supervisor() && dice_.one_in(2));
  }

  Word add_group(const Operation& main, bool is_bundled) {
    return is_bundled ? out_.add_bundle(main, instructions_.aux_pipe(main)) : out_.add(main);
  }

  void add_aux_maybe_bundled(const Operation& aux) {
    if (dice_.one_in(2))
      out_.add(aux);
    else
      out_.add_bundle(instructions_.main_pipe(false), aux);
  }

  Dice dice_;
  const Chip& chip_;
  bool may_fault_;
  // Long enough for several checkpoints, and for the fast engine to compile the program unasked.
  bool is_long_;
  // The chance, in sixteenths, that a block is one of RandomProtocols.
  Word protocols_in_16_;
  DataLayout layout_;
  RegisterRoles roles_;
  ProgramBuilder out_;
  RandomInstructions instructions_;
  RandomAccesses accesses_;
  RandomProtocols protocols_;
  std::vector<Word> routines_;
};

}  // namespace

RandomProgram random_program(std::uint32_t seed) { return RandomProgramWriter(seed).write(); }

}  // namespace tilevm::ipu::test
