// The wafer's instructions: each form's mnemonic, operands, meaning and unit. docs/wse-machine.md describes
// them.

#include "tilevm/isa/table.hpp"
#include "tilevm/isa/wse/chip.hpp"
#include "tilevm/isa/wse/layout.hpp"
#include "tilevm/isa/wse/operations.hpp"

namespace tilevm::wse {
namespace {

using namespace core;

// `zero` is the number that the name "zero" stands for, which differs between sources and destinations.
OperandKind register_kind(std::string name, std::uint8_t zero) {
  OperandKind kind{std::move(name), "a register, r0 to r23 or zero"};
  for (std::uint32_t number = 0; number < reg::general_count; ++number)
    kind.names.push_back({reg::name(number), number});
  kind.names.push_back({"zero", zero});
  return kind;
}

OperandKind dsr_kind() {
  OperandKind kind{"dsr", "a DSR, such as dest or src0.3"};
  const std::string files[dsr_files] = {"dest", "src0", "src1"};
  for (std::uint32_t file = 0; file < dsr_files; ++file) {
    kind.names.push_back({files[file], file});
    for (std::uint32_t number = 0; number < dsrs_in_file; ++number)
      kind.names.push_back({files[file] + "." + std::to_string(number), dsr_files * (number + 1) + file});
  }
  return kind;
}

OperandKind number_below(std::string name, std::string description, std::int64_t count,
                         NumberStyle style = NumberStyle::decimal) {
  return {std::move(name), std::move(description), {}, NumberRange{0, count - 1, 1, style}};
}

struct Kinds {
  OperandKind source = register_kind("r", reg::zero);
  OperandKind result = register_kind("rd", reg::discard);
  OperandKind dsr = dsr_kind();
  OperandKind number{
      "n", "a 32-bit number", {}, NumberRange{INT32_MIN, INT32_MAX, 1, NumberStyle::decimal, true}};
  OperandKind label = number_below("label", "a code address", 0x1'0000, NumberStyle::code_address);
  OperandKind options = number_below("options", "an operation's options", 1 << 29, NumberStyle::hex);
  OperandKind config =
      number_below("config", "a configuration register's address", 0x1'0000, NumberStyle::hex);
  OperandKind index = number_below("index", "a number from 0 to 65535", 0x1'0000);
  OperandKind task = number_below("task", "a task id from 0 to 63", task_count);
  OperandKind control = number_below("control", "a control task id", std::int64_t{task_count} * queue_count);
  OperandKind colour = number_below("colour", "a colour from 0 to 23", colour_count);
  OperandKind queue = number_below("queue", "a queue from 0 to 15", std::int64_t{2} * queue_count);
};

class TableBuilder {
 public:
  explicit TableBuilder(const Kinds& kinds) : kinds_(kinds) {}

  std::vector<Form> build() {
    add_integers();
    add_comparisons();
    add_memory_and_control();
    add_floats<Single, 0x8000'0000>("");
    add_floats<Half, 0x8000>("16");
    add_conversions();
    add_pe_services();
    add_tasks();
    add_descriptors();
    add_vectors();
    return std::move(forms_);
  }

 private:
  using Slots = std::vector<OperandSlot>;

  template <class Meaning>
  Form& add(const std::string& mnemonic, Slots operands, std::string_view summary,
            Unit unit = Unit::integer) {
    return add(opcode_of<Meaning>, mnemonic, std::move(operands), summary, unit);
  }

  [[gnu::noinline]] Form& add(Opcode opcode, const std::string& mnemonic, Slots operands,
                              std::string_view summary, Unit unit) {
    // A source that no operand names reads as 0.
    const Operation fixed{.opcode = opcode, .a = reg::zero, .b = reg::zero, .c = reg::zero};
    return forms_.emplace_back(
        Form{mnemonic, std::move(operands), fixed, static_cast<std::uint32_t>(unit), summary});
  }

  template <class Function, template <class, class> class Shape = Binary>
  void binary(const std::string& mnemonic, std::string_view summary, Unit unit = Unit::integer) {
    add<Shape<Function, Register>>(mnemonic, {rd_, ra_, rb_}, summary, unit);
    add<Shape<Function, Immediate>>(mnemonic, {rd_, ra_, number_}, summary, unit);
  }

  template <class Integer>
  void division(const std::string& sign, const std::string& width) {
    binary<Quotient<Integer>, Division>(sign + "div" + width, "divides, towards zero", Unit::divider);
    binary<Remainder<Integer>, Division>(sign + "rem" + width, "a division's remainder", Unit::divider);
  }

  void add_integers() {
    add<Nop>("nop", {}, "does nothing");
    add<Nop>("repeat", {}, "marks the next instruction as the branch of a loop that the PE repeats itself",
             Unit::repeat);
    add<Binary<Second, Register>>("move", {rd_, rb_}, "copies");
    add<Binary<Second, Immediate>>("move", {rd_, number_}, "copies");
    binary<Add>("add", "adds");
    binary<Subtract>("sub", "subtracts");
    binary<SubtractFrom>("rsub", "subtracts the first source from the second");
    binary<Multiply>("mul", "multiplies");
    binary<HighProduct>("mulhu", "the high half of an unsigned product");
    binary<HighProductSigned>("mulhs", "the high half of a signed product");
    binary<And>("and", "bitwise and");
    binary<Or>("or", "bitwise or");
    binary<Xor>("xor", "bitwise exclusive or");
    binary<ShiftLeft>("lsl", "shifts left");
    binary<ShiftRight>("lsr", "shifts right");
    binary<ShiftRightSigned>("asr", "shifts right, keeping the sign");
    binary<Unsigned16<ShiftRight>>("lsr16", "shifts right");
    binary<Signed16<ShiftRightSigned>>("asr16", "shifts right, keeping the sign");
    binary<Minimum>("min", "the lesser, signed");
    binary<Maximum>("max", "the greater, signed");
    binary<MinimumUnsigned>("minu", "the lesser, unsigned");
    binary<MaximumUnsigned>("maxu", "the greater, unsigned");
    binary<Signed16<Minimum>>("min16", "the lesser, signed");
    binary<Signed16<Maximum>>("max16", "the greater, signed");
    binary<Unsigned16<MinimumUnsigned>>("minu16", "the lesser, unsigned");
    binary<Unsigned16<MaximumUnsigned>>("maxu16", "the greater, unsigned");
    division<std::int32_t>("s", "");
    division<std::uint32_t>("u", "");
    division<std::int16_t>("s", "16");
    division<std::uint16_t>("u", "16");
    add<Unary<CountLeadingZeros>>("clz", {rd_, ra_}, "counts leading zeros");
    add<Unary<CountTrailingZeros>>("ctz", {rd_, ra_}, "counts trailing zeros");
    add<Unary<CountOnes>>("popcount", {rd_, ra_}, "counts ones");
    add<Unary<Extend<std::int8_t>>>("extsb", {rd_, ra_}, "sign-extends a byte");
    add<Unary<Extend<std::uint8_t>>>("extub", {rd_, ra_}, "zero-extends a byte");
    add<Unary<Extend<std::int16_t>>>("extsh", {rd_, ra_}, "sign-extends the low half");
    add<Unary<Extend<std::uint16_t>>>("extuh", {rd_, ra_}, "zero-extends the low half");
    add<Select>("select", {rd_, rc_, ra_, rb_}, "picks a source by bit 0 of the first");
  }

  template <class Comparison>
  void compare(const std::string& condition) {
    binary<Comparison>("set" + condition, "compares, giving 1 or 0");
    add<Branch<Comparison, Register>>("j" + condition, {ra_, rb_, label_}, "compares and branches",
                                      Unit::branch);
    add<Branch<Comparison, Immediate>>("j" + condition, {ra_, number_, label_}, "compares and branches",
                                       Unit::branch);
  }

  // Adds a comparison on 32 bits, and the same on the low 16.
  template <class Comparison, template <class> class Narrowed>
  void compare(const std::string& condition) {
    compare<Comparison>(condition);
    compare<Narrowed<Comparison>>(condition + "16");
  }

  void add_comparisons() {
    compare<Equal, Unsigned16>("eq");
    compare<NotEqual, Unsigned16>("ne");
    compare<Below, Unsigned16>("ltu");
    compare<NotAbove, Unsigned16>("leu");
    compare<Above, Unsigned16>("gtu");
    compare<NotBelow, Unsigned16>("geu");
    compare<Less, Signed16>("lts");
    compare<NotGreater, Signed16>("les");
    compare<Greater, Signed16>("gts");
    compare<NotLess, Signed16>("ges");
  }

  void add_memory_and_control() {
    add<Load<std::uint8_t>>("lbu", {rd_, ra_, number_}, "loads a byte", Unit::load);
    add<Load<std::int8_t>>("lbs", {rd_, ra_, number_}, "loads a signed byte", Unit::load);
    add<Load<std::uint16_t>>("lhu", {rd_, ra_, number_}, "loads 16 bits", Unit::load);
    add<Load<std::int16_t>>("lhs", {rd_, ra_, number_}, "loads 16 signed bits", Unit::load);
    add<Load<Word>>("lw", {rd_, ra_, number_}, "loads 32 bits", Unit::load);
    add<Store<std::uint8_t>>("sb", {ra_, number_, rb_}, "stores a byte", Unit::store);
    add<Store<std::uint16_t>>("sh", {ra_, number_, rb_}, "stores 16 bits", Unit::store);
    add<Store<Word>>("sw", {ra_, number_, rb_}, "stores 32 bits", Unit::store);
    add<JumpIndirect>("jump", {ra_}, "jumps", Unit::jump);
    add<Jump>("jump", {label_}, "jumps", Unit::jump);
    add<CallIndirect>("call", {rd_, ra_}, "calls, saving the return address", Unit::jump);
    add<Call>("call", {rd_, label_}, "calls, saving the return address", Unit::jump);
  }

  template <class Format, Word sign>
  void add_floats(const std::string& width) {
    const Slots two{rd_, ra_, rb_};
    add<Float<std::plus<>, Format>>("fadd" + width, two, "adds", Unit::floating);
    add<Float<std::minus<>, Format>>("fsub" + width, two, "subtracts", Unit::floating);
    add<Float<std::multiplies<>, Format>>("fmul" + width, two, "multiplies", Unit::floating);
    add<Float<std::divides<>, Format>>("fdiv" + width, two, "divides", Unit::float_divider);
    add<Float<Lesser, Format>>("fmin" + width, two, "the lesser; a NaN loses", Unit::floating);
    add<Float<Larger, Format>>("fmax" + width, two, "the greater; a NaN loses", Unit::floating);
    add<MultiplyAdd<Format>>("fma" + width, {rd_, ra_, rb_, rc_}, "a * b + c, rounded once", Unit::floating);
    add<Float<SquareRoot, Format>>("fsqrt" + width, {rd_, ra_}, "square root", Unit::root);
    add<Unary<FlipBits<sign>>>("fneg" + width, {rd_, ra_}, "negates");
    add<Unary<ClearBits<sign>>>("fabs" + width, {rd_, ra_}, "absolute value");
    add<Float<std::equal_to<>, Format, Truth>>("feq" + width, two, "1 if equal", Unit::floating);
    add<Float<std::less<>, Format, Truth>>("flt" + width, two, "1 if less", Unit::floating);
    add<Float<std::less_equal<>, Format, Truth>>("fle" + width, two, "1 if less or equal", Unit::floating);
    add<Float<Unordered, Format, Truth>>("funord" + width, two, "1 if either is a NaN", Unit::floating);
  }

  template <class From, class To>
  void conversion(const std::string& mnemonic, std::string_view summary) {
    add<Float<Identity, From, To>>(mnemonic, {rd_, ra_}, summary, Unit::floating);
  }

  void add_conversions() {
    conversion<Half, Single>("htof", "half to float");
    conversion<Single, Half>("ftoh", "float to half");
    conversion<Integer<std::int32_t>, Single>("itof", "signed integer to float");
    conversion<Integer<std::uint32_t>, Single>("utof", "unsigned integer to float");
    conversion<Single, Integer<std::int32_t>>("ftoi", "float to signed integer");
    conversion<Single, Integer<std::uint32_t>>("ftou", "float to unsigned integer");
  }

  Form& service(Service which, const std::string& mnemonic, Slots operands, std::string_view summary,
                Unit unit = Unit::integer) {
    Form& form = add<System>(mnemonic, std::move(operands), summary, unit);
    form.fixed.condition = static_cast<std::uint8_t>(which);
    return form;
  }

  // Adds one form for each choice of last operand: a register or a number.
  void service_with_choice(Service which, const std::string& mnemonic, const Slots& operands,
                           const Slots& choices, std::string_view summary, Unit unit = Unit::integer) {
    for (const OperandSlot& last : choices) {
      Slots all = operands;
      all.push_back(last);
      service(which, mnemonic, std::move(all), summary, unit);
    }
  }

  void add_pe_services() {
    service(Service::trap, "trap", {index_},
            "faults: 0 unreachable code, 1 a failed assertion, 2 a changed constant");
    service(Service::pe_x, "pex", {rd_}, "the PE's column");
    service(Service::pe_y, "pey", {rd_}, "the PE's row");
    service(Service::pe_constant, "peconst", {rd_, index_}, "one of the PE's constants", Unit::none);
    service(Service::random16, "random16", {rd_}, "16 pseudo-random bits");
    service_with_choice(Service::set_prng, "setprng", {}, register_or_number_, "picks the generator");
    service(Service::timestamp, "timestamp", {ra_, number_}, "stores the 48-bit counter", Unit::timestamp);
    service(Service::get_config, "getcfg", {rd_, ra_, config_}, "reads a configuration register", Unit::load);
    service(Service::set_config, "setcfg", {ra_, config_, rb_}, "writes a configuration register",
            Unit::store);
    service_with_choice(Service::put_character, "putc", {}, register_or_number_, "prints a byte");
  }

  void add_tasks() {
    const auto bind = [&](Service which, const char* mnemonic, const OperandKind& id, const char* summary) {
      service(which, mnemonic, {{&id, Field::imm}, label_}, summary);
    };
    bind(Service::bind_local, "bind.local", kinds_.task, "binds a local task");
    bind(Service::bind_data, "bind.data", kinds_.task, "binds a data task");
    bind(Service::bind_control, "bind.control", kinds_.control, "binds a control task");
    bind(Service::bind_teardown, "bind.teardown", kinds_.colour, "sets a colour's teardown handler");
    bind(Service::bind_empty, "bind.empty", kinds_.queue, "sets a queue's flush handler");
    service_with_choice(Service::activate, "activate", {}, register_or_number_, "activates a task");
    service_with_choice(Service::block, "block", {}, register_or_number_, "blocks a task or a microthread");
    service_with_choice(Service::unblock, "unblock", {}, register_or_number_,
                        "unblocks a task or a microthread");
    service_with_choice(Service::flush_input, "flush.in", {}, register_or_number_,
                        "raises task 29 once an input queue is empty");
    service_with_choice(Service::flush_output, "flush.out", {}, register_or_number_,
                        "raises task 29 once an output queue is empty");
    service(Service::unblock_host, "unblock.host", {}, "lets the PE take the host's next command");
  }

  void add_descriptors() {
    service(Service::load_dsr, "ldsr", {dsr_, ra_, number_}, "loads a descriptor", Unit::descriptor);
    service(Service::load_dsr, "ldsr", {dsr_, ra_, number_, options_}, "loads a descriptor",
            Unit::descriptor);
    service_with_choice(Service::load_dsr_value, "ldsr.value", {dsr_}, register_or_number_,
                        "makes a DSR a scalar", Unit::none);
    service_with_choice(Service::load_dsr_pointer, "ldsr.pointer", {dsr_}, register_or_number_,
                        "makes a DSR a pointer");
    service(Service::store_dsr, "stsr", {ra_, number_, dsr_}, "stores a descriptor");
    service(Service::store_dsr, "stsr.map", {ra_, number_, dsr_}, "stores a descriptor for @map").fixed.mode =
        1;
    service_with_choice(Service::set_dsr_address, "dsr.address", {dsr_}, register_or_number_,
                        "sets a DSR's address", Unit::descriptor_field);
    service_with_choice(Service::set_dsr_extent, "dsr.extent", {dsr_}, register_or_number_,
                        "sets a DSR's extent", Unit::descriptor_field);
    service_with_choice(Service::set_dsr_stride, "dsr.stride", {dsr_}, register_or_number_,
                        "sets a DSR's stride", Unit::descriptor_field);
    service(Service::options, "v.options", {rb_}, "adds options to the next ldsr or operation");
    service_with_choice(Service::index, "v.index", {}, register_or_number_,
                        "the index of the next operation");
    service(Service::result, "v.result", {rd_}, "0 if a FIFO ended the last synchronous operation");
    service(Service::count, "v.count", {rd_, ra_}, "a descriptor's number of elements", Unit::load);
    for (const std::uint8_t bytes : {2, 4}) {
      const std::string bits = std::to_string(8 * bytes);
      service(Service::get_element, "v.get" + bits, {rd_, ra_, rb_}, "reads one element", Unit::load)
          .fixed.mode = bytes;
      service(Service::put_element, "v.put" + bits, {ra_, rb_, rc_}, "writes one element", Unit::store)
          .fixed.mode = bytes;
    }
  }

  void add_vectors() {
    for (std::size_t function = 0; function < vector_shapes.size(); ++function) {
      const VectorShape& shape = vector_shapes[function];
      Slots operands{dsr_, {&kinds_.dsr, Field::a}};
      if (shape.second != 0) operands.push_back({&kinds_.dsr, Field::b});
      if (shape.takes_factor) operands.push_back(rc_);
      for (const bool has_options : {false, true}) {
        if (has_options) operands.push_back(options_);
        service(Service::vector, std::string(shape.mnemonic), operands, shape.summary, Unit::vector)
            .fixed.mode = static_cast<std::uint8_t>(function);
      }
    }
    service(Service::drop_data, "v.dfilt", {dsr_, options_}, "drops wavelets up to so many control wavelets",
            Unit::vector);
  }

  const Kinds& kinds_;
  const OperandSlot rd_{&kinds_.result, Field::d};
  const OperandSlot ra_{&kinds_.source, Field::a};
  const OperandSlot rb_{&kinds_.source, Field::b};
  const OperandSlot rc_{&kinds_.source, Field::c};
  const OperandSlot dsr_{&kinds_.dsr, Field::e};
  const OperandSlot number_{&kinds_.number, Field::imm};
  const OperandSlot index_{&kinds_.index, Field::imm};
  const OperandSlot config_{&kinds_.config, Field::imm};
  const OperandSlot label_{&kinds_.label, Field::target};
  const OperandSlot options_{&kinds_.options, Field::target};
  const Slots register_or_number_{rb_, number_};
  std::vector<Form> forms_;
};

}  // namespace

const InstructionTable& instruction_table() {
  static const Kinds& kinds = *new Kinds;
  static const InstructionTable& table = *new InstructionTable(Target::wse, TableBuilder(kinds).build(), 1);
  return table;
}

}  // namespace tilevm::wse
