#include "tilevm/assembler/csl/wafer/programs.hpp"

#include <algorithm>
#include <numeric>

#include "tilevm/assembler/csl/evaluate/calls.hpp"
#include "tilevm/assembler/csl/evaluate/modules.hpp"
#include "tilevm/assembler/csl/evaluate/polling.hpp"
#include "tilevm/assembler/csl/wafer/resources.hpp"
#include "tilevm/isa/wse/registers.hpp"

namespace tilevm::csl {
namespace {

// Comptime values that differ between PEs and that only the debugger reads are kept among the PEs' constants.
// These limits keep that from making the image of a large wafer larger.
constexpr std::size_t most_pes_with_debug_constants = 4096;
constexpr std::size_t most_debug_constants = 32;

struct Program;

// The outcome of one evaluation, good for every PE of its family on which its decisions come out the same.
struct Variant {
  Tape tape;
  // The program's open numbers, and then those of its debug notes.
  std::vector<TracedNumber> numbers;
  // The indices of the numbers that depend on the PE.
  std::vector<std::uint32_t> traced;
  // The routes that the program sets itself, each as a colour and a number from WaferPlan::intern.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> routes;
  bool imports_memcpy = false;
  std::map<std::uint32_t, ast::Span> wanted_filters;
  Program* program = nullptr;
  // The variants for other outcomes of this one's decisions. The key is the number of steps through the
  // decision, and its outcome. Up to there, both tapes are alike.
  std::map<std::pair<std::size_t, Integer>, Variant*> alternatives;
};

// Variants with the same text.
struct Program {
  std::uint32_t index = 0;
  std::vector<const Variant*> variants;
  // One for each open number.
  std::vector<NumberBinding> bindings;
  // For each constant that its PEs are given, the index of an open number with that value.
  std::vector<std::uint32_t> constants;
  SharedNotes notes;
};

std::uint32_t word_of(const Integer& number) { return static_cast<std::uint32_t>(number.low()); }

// Generates __setup, which a PE runs before its program starts.
void generate_setup(Context& context, const SourceFile& file) {
  Emitter& emitter = context.emitter;
  const Restore at(context.here, ast::Span{&file});
  const std::string own_scope = emitter.debug.subprogram(wse::setup_symbol, context.here);
  FunctionBuilder builder(context.here, own_scope);
  const Restore in_builder(context.builder, &builder);
  const Restore phase(context.phase, Phase::run_time);
  builder.perform("call void {}()", ProgramTemplate::patch_function);
  if (const FloatFormat half = context.types.half->format; half != FloatFormat::f16)
    emitter.machine(fmt::format("setcfg zero, {}, $0", wse::config::half_format),
                    {{"r", {context.types.u16, static_cast<std::int64_t>(half)}}});

  const std::string site = emitter.debug.call_site(builder);
  std::map<const SourceFile*, std::string> scopes;
  for (const Setup::Action& action : context.setup.actions) {
    const Restore place(context.here, action.where);
    const Restore origin(context.origin, action.origin);
    std::string& scope = scopes[action.where.file];
    if (scope.empty()) scope = emitter.debug.subprogram("comptime", action.where) + ", inlinedAt: " + site;
    const Restore in_scope(builder.scope, scope);
    action.emit();
  }
  builder.perform("ret void");
  emitter.define(fmt::format("define void @{}() nounwind null_pointer_is_valid !dbg {} {}", wse::setup_symbol,
                             own_scope, builder.body()));
}

// Evaluates one family, and then knows each of its PEs' variant.
class FamilyEvaluator {
 public:
  FamilyEvaluator(const Family& family, CompilationState& build, std::map<ProgramTemplate, Program>& programs)
      : family_(family), build_(build), programs_(programs), order_(family.pes.size()) {
    const std::span<const std::int64_t> first = family.numbers_of(0);
    varies_.resize(first.size());
    for (std::size_t i = 0; i < family.numbers.size(); ++i)
      if (family.numbers[i] != first[i % first.size()]) varies_[i % first.size()] = true;
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](std::size_t a, std::size_t b) {
      const auto left = family.numbers_of(a);
      const auto right = family.numbers_of(b);
      const auto [mine, theirs] = std::mismatch(left.begin(), left.end(), right.begin());
      return mine == left.end() ? a < b : *mine < *theirs;
    });
  }

  // Calls `visit` with each PE, its variant and the results of that variant's tape.
  template <class Visit>
  void for_each_pe(Visit visit) {
    const Variant* variant = nullptr;
    std::span<const std::int64_t> previous;
    for (const std::size_t member : order_) {
      const std::span<const std::int64_t> numbers = family_.numbers_of(member);
      if (variant == nullptr || !std::equal(numbers.begin(), numbers.end(), previous.begin()))
        variant = &find(member);
      previous = numbers;
      visit(family_.pes[member], *variant, results_);
    }
  }

  std::size_t evaluations() const { return variants_.size(); }

 private:
  // Replays the first variant's tape with this member's numbers. At a decision that comes out otherwise it
  // goes on with the variant for that outcome, which it evaluates if there is none yet.
  Variant& find(std::size_t member) {
    const std::span<const std::int64_t> numbers = family_.numbers_of(member);
    results_.clear();
    for (std::size_t i = 0; i < numbers.size(); ++i)
      if (varies_[i]) results_.emplace_back(numbers[i]);
    Variant* variant = variants_.empty() ? &evaluate(member) : &variants_.front();
    for (Tape::Replay end{}; (end = variant->tape.replay(results_)) != Tape::Replay::finished;) {
      // Evaluating meets the same failure, and explains it.
      if (end == Tape::Replay::failed) {
        variant = &evaluate(member);
        continue;
      }
      Variant*& alternative = variant->alternatives[{results_.size(), results_.back()}];
      if (alternative == nullptr) alternative = &evaluate(member);
      variant = alternative;
    }
    return *variant;
  }

  // The parameters of a PE, with the numbers that vary in the family traced.
  Value parameters_of(Context& context, const Value& model, std::span<const std::int64_t> numbers,
                      std::size_t& next) {
    if (is_family_number(model)) {
      const std::size_t i = next++;
      return varies_[i] ? context.tape.input(model.type, numbers[i]) : model;
    }
    if (!has_family_numbers(model)) return model;
    std::vector<Value> elements;
    for (const Value& element : model.elements())
      elements.push_back(parameters_of(context, element, numbers, next));
    return model.type->is_union ? Value::variant(model.type, model.active_field(), elements[0])
                                : Value::aggregate(model.type, std::move(elements));
  }

  Variant& evaluate(std::size_t member) {
    WaferPlan& plan = build_.plan;
    const SourceFile& file = *family_.source->file;
    const std::uint32_t pe = family_.pes[member];
    Context context(build_, file);
    context.here = family_.where;
    if (plan.has_layout)
      context.origin = std::make_shared<Origin>(Origin{Origin::Kind::placement, family_.where, file.path,
                                                       family_.origin, pe % plan.width, pe / plan.width});
    std::size_t next = 0;
    finish_module(
        context,
        instantiate(context, *family_.source,
                    parameters_of(context, family_.parameters, family_.numbers_of(member), next), ""));
    generate_setup(context, file);
    while (const Instance* instance = context.emitter.next_instance()) generate_function(context, *instance);
    define_polling_fence(context);
    check_tasks_and_queues(context);
    describe_globals_without_memory(context);
    for (const Diagnostic& warning : context.unused_errors) context.warn(warning);

    Variant& variant = variants_.emplace_back(Variant{std::move(context.tape), context.emitter.numbers()});
    for (const LocalRoute& local : context.setup.routes)
      variant.routes.emplace_back(local.colour, plan.intern(local.route, local.where));
    variant.imports_memcpy = imports_memcpy(context);
    variant.wanted_filters = std::move(context.setup.wanted_filters);
    auto [text, notes] = context.emitter.finish();
    join_program(variant, std::move(text), notes);
    for (std::uint32_t i = 0; i < variant.numbers.size(); ++i)
      if (variant.numbers[i].trace != Trace::none) variant.traced.push_back(i);
    return variant;
  }

  void join_program(Variant& variant, ProgramTemplate text, const DebugNotes& notes) {
    const auto index = static_cast<std::uint32_t>(programs_.size());
    auto entry = programs_.find(text);
    if (entry == programs_.end())
      entry = programs_.emplace(std::move(text), Program{.index = index, .notes = SharedNotes(notes)}).first;
    Program& program = entry->second;
    if (program.variants.empty())
      for (const TracedNumber& number : variant.numbers)
        program.bindings.push_back({false, word_of(number.sample)});
    for (std::size_t i = 0; i < variant.numbers.size(); ++i)
      program.bindings[i].differs |= program.bindings[i].value != word_of(variant.numbers[i].sample);
    for (const TracedNumber& number : program.notes.join(notes)) variant.numbers.push_back(number);
    program.variants.push_back(&variant);
    variant.program = &program;
  }

  const Family& family_;
  CompilationState& build_;
  std::map<ProgramTemplate, Program>& programs_;
  // For each of the parameters' numbers, whether it differs within the family.
  std::vector<bool> varies_;
  // The family's members, sorted so that those with equal numbers are neighbours and share a replay.
  std::vector<std::size_t> order_;
  std::deque<Variant> variants_;
  std::vector<Integer> results_;
};

// Numbers that come about in the same way on every PE share a constant. Up to `spare` constants are added for
// the debugger, after those that the code reads.
void assign_constants(Program& program, std::size_t spare) {
  std::map<std::vector<std::pair<Trace, std::uint32_t>>, std::uint32_t> by_source;
  const auto constant_for = [&](std::uint32_t i) {
    std::vector<std::pair<Trace, std::uint32_t>> source;
    for (const Variant* variant : program.variants)
      source.emplace_back(variant->numbers[i].trace, word_of(variant->numbers[i].sample));
    const auto [entry, is_new] = by_source.try_emplace(std::move(source), program.constants.size());
    if (is_new) program.constants.push_back(i);
    return entry->second;
  };
  const auto open_numbers = static_cast<std::uint32_t>(program.bindings.size());
  for (std::uint32_t i = 0; i < open_numbers; ++i)
    if (program.bindings[i].differs) program.bindings[i].value = constant_for(i);
  const std::size_t most = program.constants.size() + spare;
  for (const std::uint32_t i : program.notes.wanted_constants())
    if (const std::uint32_t constant = constant_for(open_numbers + i); constant < most)
      program.notes.set_constant(i, constant);
  program.constants.resize(std::min(program.constants.size(), most));
}

}  // namespace

WaferPrograms evaluate_programs(Context& layout) {
  WaferPlan& plan = layout.build.plan;
  // A first pass over the PEs finds which open numbers differ within each program. Only then can the programs
  // be completed, and a second pass give each PE its constants.
  std::map<ProgramTemplate, Program> programs;
  std::deque<FamilyEvaluator> families;
  for (const Family& family : plan.families) {
    families.emplace_back(family, layout.build, programs)
        .for_each_pe([&](std::uint32_t pe, const Variant& variant, std::span<const Integer> results) {
          for (const std::uint32_t i : variant.traced) {
            std::vector<NumberBinding>& bindings = variant.program->bindings;
            const Integer& value = Tape::value_of(variant.numbers[i], results);
            if (i < bindings.size())
              bindings[i].differs |= bindings[i].value != word_of(value);
            else
              variant.program->notes.observe(i - bindings.size(), value);
          }
          for (const auto& [colour, route] : variant.routes) plan.route(layout, pe, colour, route);
        });
  }

  WaferPrograms result{.modules = std::vector<std::string>(programs.size())};
  result.placements.resize(std::size_t{plan.width} * plan.height);
  for (auto& [text, program] : programs) {
    assign_constants(program,
                     result.placements.size() <= most_pes_with_debug_constants ? most_debug_constants : 0);
    result.modules[program.index] = complete(program.notes.code(), text.data, program.bindings);
  }
  for (FamilyEvaluator& family : families) {
    family.for_each_pe([&](std::uint32_t pe, const Variant& variant, std::span<const Integer> results) {
      check_routes(layout, pe, variant.imports_memcpy, variant.wanted_filters);
      wse::PlacedProgram& placed =
          result.placements[pe] = {{{pe % plan.width}, {pe / plan.width}}, variant.program->index};
      for (const std::uint32_t i : variant.program->constants)
        placed.constants.push_back(word_of(Tape::value_of(variant.numbers[i], results)));
    });
    result.evaluations += family.evaluations();
  }
  return result;
}

}  // namespace tilevm::csl
