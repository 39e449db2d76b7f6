#include "tilevm/isa/ipu/operands.hpp"

#include <fmt/format.h>

#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/ipu/registers.hpp"

namespace tilevm::ipu {
namespace {

using Names = std::vector<NamedValue>;

// `preferred` names come first, and so are the ones printed.
Kind register_groups(std::string name, std::string description, std::uint8_t first, std::uint8_t size,
                     Names preferred = {}) {
  for (std::uint32_t number = first; number < first + 16U; number += size) {
    const std::string last = size == 1 ? "" : fmt::format(":{}", number - first + size - 1);
    preferred.push_back({reg::name(number) + last, number});
  }
  return {{std::move(name), std::move(description), std::move(preferred)}, size};
}

Kind broadcast(const Kind& aux, const std::string& suffix, std::string_view what) {
  Kind kind{{"a" + suffix, fmt::format("{} to broadcast, such as $a0{}", what, suffix), aux.names}, 1};
  for (NamedValue& each : kind.names) each.spelling += suffix;
  return kind;
}

Kind numbers(std::string name, NumberRange range) {
  return {{std::move(name), fmt::format("a number from {} to {}", range.min, range.max), {}, range}};
}

Kind unsigned_bits(int bits) { return numbers(fmt::format("u{}", bits), {0, (1 << bits) - 1}); }

template <class Index>
Kind control_registers(std::string name, std::string description, std::int64_t last,
                       std::initializer_list<std::pair<std::string_view, Index>> registers) {
  Kind kind{{std::move(name), std::move(description), {}, NumberRange{0, last}}};
  for (const auto& [spelling, index] : registers)
    kind.names.push_back({std::string(spelling), static_cast<std::uint32_t>(index)});
  return kind;
}

void add_registers(Kinds& all) {
  all.main = register_groups(
      "m", "a register of the main file, such as $m0", reg::m0, 1,
      {{"$mworker_base", reg::worker_base}, {"$mvertex_base", reg::vertex_base}, {"$mzero", reg::mzero}});
  all.main.names.insert(all.main.names.end(),
                        {{"$bp", 8}, {"$fp", 9}, {"$lr", reg::return_address}, {"$sp", reg::stack_pointer}});
  all.main_pair = register_groups("mm", "an aligned pair of the main file, such as $m2:3", reg::m0, 2);
  all.aux = register_groups("a", "a register of the auxiliary file, such as $a0", reg::a0, 1,
                            {{"$azero", reg::azero}});
  all.aux_pair = register_groups("aa", "an aligned pair of the auxiliary file, such as $a2:3", reg::a0, 2,
                                 {{"$azeros", reg::azeros}});
  all.aux_quad = register_groups("aaaa", "an aligned quad of the auxiliary file, such as $a4:7", reg::a0, 4);
  // The vendor's assembler counts sixteen pairs, and takes all from the eighth on for the zeros.
  for (std::uint32_t index = 0; index < 16; ++index)
    all.aux_pair.names.push_back({fmt::format("$ap{}", index), reg::a0 + 2 * std::min(index, 7U)});
  all.aux_pair.names.push_back({"$apzero", reg::azeros});
  for (std::uint32_t index = 0; index < 2; ++index)
    all.aux_quad.names.push_back({fmt::format("$aq{}", index), reg::a0 + 4 * index});
  all.aux_triple = {{"aaa", "the last three of an aligned quad, such as $a5:7, or the quad"}, 3};
  for (std::uint32_t first = 0; first < 16; first += 4)
    for (const std::uint32_t written : {first + 1, first})
      all.aux_triple.names.push_back({fmt::format("$a{}:{}", written, first + 3), reg::a0 + first + 1});
  all.single_broadcast = broadcast(all.aux, ":B", "a single");
  all.low_broadcast = broadcast(all.aux, ":BL", "a low half");
  // These two have one encoding, and the vendor's assembler takes either spelling.
  const Names single = all.single_broadcast.names;
  all.single_broadcast.names.insert(all.single_broadcast.names.end(), all.low_broadcast.names.begin(),
                                    all.low_broadcast.names.end());
  all.low_broadcast.names.insert(all.low_broadcast.names.end(), single.begin(), single.end());
  all.high_broadcast = broadcast(all.aux, ":BU", "a high half");
}

void add_control_registers(Kinds& all) {
  using W = WorkerControl;
  all.worker_control = control_registers<W>("wcsr", "a worker's control register, such as $WSR", 255,
                                            {{"$PC", W::pc},
                                             {"$WSR", W::status},
                                             {"$VERTEX_BASE", W::vertex_base},
                                             {"$WORKER_BASE", W::worker_base},
                                             {"$REPEAT_COUNT", W::repeat_count},
                                             {"$REPEAT_FIRST", W::repeat_first},
                                             {"$REPEAT_END", W::repeat_end},
                                             {"$COUNT_L", W::count_low},
                                             {"$COUNT_U", W::count_high},
                                             {"$DBG_DATA", W::debug_data},
                                             {"$DBG_BRK_ID", W::debug_break_id}});

  using S = SupervisorControl;
  all.supervisor_control =
      control_registers<S>("scsr", "a supervisor's control register, such as $FP_ICTL", 255,
                           {{"$PC", S::pc},
                            {"$SSR", S::status},
                            {"$CR", S::control},
                            {"$TILE_ID", S::tile_id},
                            {"$FP_ICTL", S::initial_float_control},
                            {"$FP_INFMT", S::initial_quarter_formats},
                            {"$FP_ISCL", S::initial_quarter_scale},
                            {"$CCCSLOAD", S::weight_pointer},
                            {"$SCOUNT_L", S::count_low},
                            {"$SCOUNT_U", S::count_high},
                            {"$DBG_DATA", S::debug_data},
                            {"$DBG_BRK_ID", S::debug_break_id},
                            {"$CTXT_STS", S::context_status}});
  for (std::uint32_t worker = 0; worker < most_workers; ++worker)
    all.supervisor_control.names.push_back(
        {fmt::format("$WORKER{}_BASE", worker), static_cast<std::uint32_t>(S::worker0_base) + worker});

  using F = FloatControl;
  all.float_control = control_registers<F>("fcsr", "a floating-point control register, such as $FP_CTL",
                                           static_cast<std::int64_t>(F::quarter_scale),
                                           {{"$FP_STS", F::status},
                                            {"$FP_CLR", F::clear},
                                            {"$FP_CTL", F::control},
                                            {"$PRNG_0_0", F::random_0_0},
                                            {"$PRNG_0_1", F::random_0_1},
                                            {"$PRNG_1_0", F::random_1_0},
                                            {"$PRNG_1_1", F::random_1_1},
                                            {"$PRNG_SEED", F::random_seed},
                                            {"$TAS", F::scale},
                                            {"$FP_NFMT", F::quarter_formats},
                                            {"$FP_SCL", F::quarter_scale}});
}

void add_numbers(Kinds& all) {
  all.code_address = {
      {"label", "a code address", {}, NumberRange{0, (1 << 21) - 4, 4, NumberStyle::code_address}}};
  all.upper12 = {{"hi12",
                  "a number whose low 20 bits are zero",
                  {},
                  NumberRange{0, 0xfff0'0000, 1 << 20, NumberStyle::hex, true}}};
  all.signed8 = numbers("s8", {.min = -128, .max = 127, .wraps = true});
  all.signed16 = numbers("s16", {.min = -32768, .max = 32767, .wraps = true});
  // The constant of `sub m, m, n`, which stands for the sum with -n.
  all.negated16 = numbers("n16", {.min = -32767, .max = 32768, .wraps = true});
  // The assembler refuses 32768, as the vendor's does, but a stored image may hold it.
  all.negated16.description = "a number from -32767 to 32767";
  // The chip has one encoding that extends the sign and one that does not.
  all.any16 = numbers("i16", {.min = -32768, .max = 65535, .wraps = true});
  all.unsigned1 = unsigned_bits(1);
  all.unsigned4 = unsigned_bits(4);
  all.unsigned6 = unsigned_bits(6);
  all.unsigned8 = unsigned_bits(8);
  all.unsigned12 = unsigned_bits(12);
  all.unsigned16 = unsigned_bits(16);
  all.unsigned20 = unsigned_bits(20);
  all.rounding = {
      {"rounding", "a rounding mode from 0 to 4, such as TFPU_ROUND_ZERO", {}, NumberRange{0, 4}}};
  all.matrix_flags = {{"flags", "a TAMP_ or TSLIC_ constant", {}, NumberRange{0, 127}}};
  // For the AMP on singles the chip's layout is known, and compiled code has it as plain numbers. It keeps
  // the engines in bits 5:4, where MatrixFlags has them in bits 4:3.
  all.single_amp_flags = {{all.matrix_flags.name, all.matrix_flags.description}};
  for (std::uint32_t written = 0; written <= all.matrix_flags.numbers->max; ++written)
    all.single_amp_flags.names.push_back({std::to_string(written), (written & 0b100'0111) |
                                                                       (written & 0b11'0000) >> 1 |
                                                                       (written & 0b1000) << 2});
}

}  // namespace

const Kinds& kinds() {
  // Never destroyed, since a host's exit handler may disassemble.
  static const Kinds& all = *new auto([] {
    Kinds made;
    add_registers(made);
    add_control_registers(made);
    add_numbers(made);
    return made;
  }());
  return all;
}

}  // namespace tilevm::ipu
