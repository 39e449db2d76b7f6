#include "tilevm/assembler/ipu/dialect.hpp"

#include <algorithm>
#include <utility>

#include "tilevm/assembler/ipu/checks.hpp"
#include "tilevm/assembler/ipu/decode.hpp"
#include "tilevm/assembler/ipu/written_operands.hpp"
#include "tilevm/isa/ipu/encodings.hpp"
#include "tilevm/isa/ipu/operands.hpp"
#include "tilevm/isa/ipu/registers.hpp"
#include "tilevm/isa/ipu/table.hpp"

namespace tilevm::ipu {
namespace {

// The mask of the 20 bits that `setzi` can load.
constexpr std::int64_t setzi_bits = 0xf'ffff;

class IpuDialect final : public Dialect {
 public:
  explicit IpuDialect(const Chip& chip)
      : chip_(chip),
        scales_{{"@relative@16@s2", chip.region0, 4}, {"@abs18@s2", 0, 4}, {"@abs19@s2", 0, 4}} {}

  bool hash_starts_comment() const override { return true; }
  bool has_directive(std::string_view name) const override {
    return name == ".half" || std::ranges::count(directives, name, &Directive::name) != 0;
  }

  std::vector<NamedValue> constants() const override { return control_register_names(chip_); }

  std::span<const AddressScale> address_scales() const override { return scales_; }

  void statement(const Statement& written, Emitter& out) override {
    if (const auto* directive = std::ranges::find(directives, written.mnemonic, &Directive::name);
        directive != std::end(directives)) {
      if (!written.operands.empty())
        out.report(Diagnostic::error(written.operands[0].where, "'{}' takes no operands", written.mnemonic));
      settings_.*directive->setting = directive->value;
      return;
    }
    if (written.mnemonic == "{") return open_bundle(written.where, out);
    if (written.mnemonic == "}") return close_bundle(written.where, out);

    Statement statement = written;
    if (!read_operands(statement, chip_, settings_, out)) return add(std::nullopt, out);
    if (statement.mnemonic == ".half") return emit_halves(statement, out);
    // `run` takes the address of its vertex in words from the start of memory.
    if (statement.mnemonic == "run" && statement.operands.size() == 3)
      if (auto& vertex = statement.operands[2].value; vertex && !vertex->constant())
        vertex = vertex->scaled(chip_.region0, 4);
    if (statement.mnemonic == "ldconst") return load_constant(statement, out);
    // `ld64a32` writes three registers, but written with a quad it claims the fourth too.
    if (bundle_ && statement.mnemonic == "ld64a32" && !statement.operands.empty())
      if (const auto first = kinds().aux_quad.value_of(statement.operands[0].text))
        bundle_->also_written |= 1U << *first;
    add(checked_match(statement, out), out);
  }

  void pad(const SourceLocation& where, Emitter& out) override {
    if (bundle_) return out.report(Diagnostic::error(where, "alignment inside a bundle would pull it apart"));
    const bool reached = is_reached(out);
    statement({"nop", {}, where}, out);
    if (!reached) end_of_running_code_.reset();
  }

  // A word that execution runs on to is an instruction. One after a jump may well be a constant.
  bool raw_word(std::uint32_t word, const SourceLocation& where, Emitter& out) override {
    const bool follows_code = bundle_ || is_reached(out);
    const std::optional<Statement> decoded = decode(word, where);
    if (!follows_code && !decoded) return false;
    if (!decoded) {
      out.report(Diagnostic::error(where, "the instruction word {:#010x} has no public encoding", word)
                     .help("write the instruction by name or, if this is data, move it to a data section"));
      return true;
    }
    // To the vendor's assembler the word is data, so no directive says whose instruction it is.
    const Settings before = settings_;
    settings_.allows_either_context = true;
    if ((word & coissue_bit) != 0 && !bundle_) open_bundle(where, out, true);
    statement(*decoded, out);
    settings_ = before;
    return true;
  }

  void end_of_file(Emitter& out) override {
    if (!bundle_) return;
    out.report(Diagnostic::error(bundle_->where, "{}",
                                 bundle_->is_raw
                                     ? "this word's top bit begins a bundle, but no instruction follows"
                                     : "this bundle is never closed"));
  }

  void check_section(std::span<const Instruction> code, std::uint32_t alignment,
                     Diagnostics& diagnostics) override {
    check_repeats(code, alignment, diagnostics);
  }

 private:
  struct Bundle {
    SourceLocation where;
    // Begun by a raw word's co-issue bit, so the next instruction ends it.
    bool is_raw = false;
    // An instruction that has been refused leaves an empty place.
    std::vector<std::optional<Instruction>> members;
    // See `check_bundle`.
    std::uint32_t also_written = 0;
  };

  void open_bundle(const SourceLocation& where, Emitter& out, bool is_raw = false) {
    if (bundle_)
      out.report(Diagnostic::error(where, "bundles cannot be nested")
                     .note(bundle_->where, "this one is still open"));
    else if (settings_.supervisor && !settings_.allows_either_context)
      out.report(Diagnostic::error(where, "the supervisor cannot issue bundles")
                     .help("write '.worker' before worker code"));
    bundle_ = Bundle{where, is_raw};
  }

  void close_bundle(const SourceLocation& where, Emitter& out) {
    if (!bundle_) return out.report(Diagnostic::error(where, "'}}' without a '{{'"));
    auto [opening, is_raw, members, also_written] = *std::exchange(bundle_, std::nullopt);
    if (members.size() != 2)
      return out.report(Diagnostic::error(opening, "a bundle holds two instructions, not {}", members.size())
                            .help("fill an idle pipe with 'nop' or 'fnop'"));
    if (!members[0] || !members[1]) return;

    Instruction& first = *members[0];
    Instruction& second = *members[1];
    if (settings_.optimises && has(form_of(first), trait::aux) && !has(form_of(second), trait::aux))
      std::swap(first, second);
    if (auto problem = check_bundle(first, second, also_written)) {
      if (settings_.allows_invalid_bundles) problem->severity = Severity::warning;
      first.operation.marks |= mark::unchecked;
      out.report(std::move(*problem));
    }
    // Dropping the `fnop` beside a `rpt` moves the loop's body to a multiple of 8 bytes.
    const bool aligns_body_alone = form_of(first).mnemonic == "rpt" && form_of(second).mnemonic == "fnop" &&
                                   out.offset() % bundle_bytes != 0;
    if (settings_.optimises && aligns_body_alone) return emit(std::move(first), out);

    const bool stops = ends_flow(first);
    first.operation.marks |= mark::opens_bundle;
    emit(std::move(first), out);
    emit(std::move(second), out);
    if (stops) end_of_running_code_.reset();
  }

  static void emit_halves(const Statement& statement, Emitter& out) {
    for (const Operand& operand : statement.operands) {
      if (operand.value)
        out.emit_data(*operand.value, sizeof(std::uint16_t), operand.where);
      else
        out.report(Diagnostic::error(operand.where, "'{}' is not a half", operand.text)
                       .help("write its bits, or a number that ends in 'h', such as 1.5h"));
    }
  }

  // `ldconst` is a `setzi` for the low 20 bits and, if any other bit is set, an `or` for the rest.
  void load_constant(const Statement& statement, Emitter& out) {
    if (bundle_) {
      out.report(
          Diagnostic::error(statement.where, "'ldconst' may be two instructions, so it cannot be in a bundle")
              .help("use 'setzi' for a constant of up to 20 bits"));
      return add(std::nullopt, out);
    }
    if (statement.operands.size() != 2)
      return out.report(Diagnostic::error(statement.where, "'ldconst' takes 2 operands, not {}",
                                          statement.operands.size()));
    const Operand& destination = statement.operands[0];
    const Operand& source = statement.operands[1];
    const std::optional<std::int64_t> value = source.value ? source.value->constant() : std::nullopt;
    if (!value || *value < INT32_MIN || *value > UINT32_MAX)
      return out.report(
          Diagnostic::error(source.where, "'ldconst' needs a constant of 32 bits, not '{}'", source.text)
              .help("use 'setzi' for an address"));

    const std::optional<Instruction> low = checked_match(
        {"setzi", {destination, constant_operand(*value & setzi_bits, source.where)}, statement.where}, out);
    add(low, out);
    if (const std::int64_t high = static_cast<Word>(*value) & ~setzi_bits; low && high != 0)
      add(checked_match(
              {"or", {destination, destination, constant_operand(high, source.where)}, statement.where}, out),
          out);
  }

  // Finds the statement's form, and checks it against the context, the chip and the directives in force.
  std::optional<Instruction> checked_match(const Statement& statement, Emitter& out) const {
    std::optional<Instruction> instruction = out.match(statement);
    if (!instruction) return std::nullopt;
    if (!fit_to_context(instruction->operation)) {
      out.report(Diagnostic::error(statement.where, "only {} can issue this form of '{}'",
                                   settings_.supervisor ? "a worker" : "the supervisor", statement.mnemonic)
                     .help("'.worker' and '.supervisor' say whose code follows"));
      return std::nullopt;
    }
    const Generation needed = first_generation_with(instruction->operation);
    if (needed > chip_.generation) {
      out.report(Diagnostic::error(statement.where, "{} does not have this form of '{}'", chip_.name,
                                   statement.mnemonic)
                     .help("it came with mk{}; choose a chip with --chip", static_cast<int>(needed)));
      return std::nullopt;
    }
    if (footprint_of(instruction->operation).writes_twice) {
      if (!settings_.allows_invalid_operands) {
        out.report(Diagnostic::error(statement.operands[1].where, "the two destinations of '{}' overlap",
                                     statement.mnemonic));
        return std::nullopt;
      }
      instruction->operation.marks |= mark::unchecked;
    }
    if (settings_.allows_invalid_repeat && statement.mnemonic == "rpt")
      instruction->operation.marks |= mark::unchecked;
    // A control register may be given by any number. If this chip lacks it, a listing that shows its name
    // assembles again only with the checks relaxed.
    for (const OperandSlot& slot : form_of(*instruction).operands)
      if (slot.kind == &kinds().supervisor_control)
        if (const NamedValue* name = slot.name_in(instruction->operation);
            name != nullptr && lacks_control_register(chip_, name->spelling))
          instruction->operation.marks |= mark::unchecked;
    return instruction;
  }

  // Marks the instruction as a worker's or the supervisor's, which are the two contexts. Returns false if the
  // current context cannot issue it.
  bool fit_to_context(Operation& op) const {
    const InstructionTable& table = instruction_table();
    const bool in_supervisor = settings_.supervisor && !bundle_;
    const std::uint32_t context = in_supervisor ? trait::supervisor : trait::worker;
    // `get` and `put` have a row for each context, and a number fits both.
    const Form& matched = table.form_of(op);
    if (has(matched, trait::system) && !has(matched, context))
      for (const std::uint16_t index : table.forms_named(matched.mnemonic))
        if (const Form& twin = table.form(index); has(twin, context) && twin.fixed.opcode == op.opcode)
          op.form = index;
    const bool fits = has(table.form_of(op), context);
    // An instruction that the current context cannot issue belongs to the other.
    const bool is_supervisors = fits ? in_supervisor : !in_supervisor;
    if (is_supervisors) op.marks |= mark::supervisor;
    return fits || settings_.allows_either_context;
  }

  void add(std::optional<Instruction> instruction, Emitter& out) {
    if (bundle_) {
      bundle_->members.push_back(std::move(instruction));
      if (bundle_->is_raw && bundle_->members.size() == 2) close_bundle({}, out);
    } else if (instruction) {
      emit(std::move(*instruction), out);
    }
  }

  // Whether execution can run on to the current offset.
  bool is_reached(const Emitter& out) const {
    return out.offset() == 0 || out.offset() == end_of_running_code_;
  }

  static bool ends_flow(const Instruction& instruction) {
    const std::string& mnemonic = form_of(instruction).mnemonic;
    return mnemonic == "br" || mnemonic == "bri" || mnemonic.starts_with("exit");
  }

  void emit(Instruction instruction, Emitter& out) {
    if (settings_.optimises && form_of(instruction).mnemonic == "rpt") out.align_section(bundle_bytes);
    if (settings_.aligns_repeats && form_of(instruction).mnemonic == "rpt") {
      const std::uint32_t own_bytes = opens_bundle(instruction.operation) ? bundle_bytes : instruction_bytes;
      if ((out.offset() + own_bytes) % bundle_bytes != 0) pad(instruction.where, out);
    }
    const bool runs_on = !ends_flow(instruction);
    out.emit(std::move(instruction));
    end_of_running_code_ = runs_on ? std::optional(out.offset()) : std::nullopt;
  }

  const Chip& chip_;
  const AddressScale scales_[3];
  std::optional<Bundle> bundle_;
  // Where execution arrives by running on from the last instruction.
  std::optional<std::uint32_t> end_of_running_code_;
  Settings settings_;

  struct Directive {
    std::string_view name;
    bool Settings::* setting;
    bool value;
  };

  static constexpr Directive directives[] = {
      {".worker", &Settings::supervisor, false},
      {".supervisor", &Settings::supervisor, true},
      {".allow_optimizations", &Settings::optimises, true},
      {".allow_optimisations", &Settings::optimises, true},
      {".align_repeats", &Settings::aligns_repeats, true},
      {".allow_invalid_repeat", &Settings::allows_invalid_repeat, true},
      {".allow_invalid_operands", &Settings::allows_invalid_operands, true},
      {".warn_on_invalid_bundles", &Settings::allows_invalid_bundles, true},
      {".error_on_invalid_operands", &Settings::allows_invalid_operands, false},
      {".error_on_invalid_bundles", &Settings::allows_invalid_bundles, false},
      {".allow_invalid_execution_mode", &Settings::allows_either_context, true},
      {".error_on_invalid_execution_mode", &Settings::allows_either_context, false},
  };
};

}  // namespace

std::unique_ptr<Dialect> make_dialect(const tilevm::Chip& chip) {
  return std::make_unique<IpuDialect>(as_ipu(chip));
}

}  // namespace tilevm::ipu
