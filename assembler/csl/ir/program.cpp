#include "tilevm/assembler/csl/ir/program.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilevm::csl {
namespace {

std::string number_instruction(const NumberBinding& number) {
  if (!number.differs) return fmt::format("bitcast i32 {} to i32", static_cast<std::int32_t>(number.value));
  return fmt::format(R"(call i32 asm "peconst $0, {}", "=r"() nounwind willreturn memory(none))",
                     number.value);
}

// IR that stores one of the PE's own numbers into a patch's bytes, as many times as the patch repeats.
constexpr std::string_view store_loop = R"(  br label {n}.start
{label}.start:
  {n} = {number}
  {n}.value = {value}
  br label {n}.loop
{label}.loop:
  {n}.offset = phi i32 [ {first}, {n}.start ], [ {n}.next, {n}.loop ]
  {n}.address = getelementptr i8, ptr {symbol}, i32 {n}.offset
  store volatile {type} {n}.value, ptr {n}.address, align {align}
  {n}.next = add i32 {n}.offset, {size}
  {n}.done = icmp eq i32 {n}.next, {end}
  br i1 {n}.done, label {n}.end, label {n}.loop
{label}.end:
)";

// Writes the definitions of a program's data, and the function that stores what differs between PEs.
class DataWriter {
 public:
  explicit DataWriter(std::span<const NumberBinding> numbers) : numbers_(numbers) {}

  void add(const DataTemplate& data) {
    std::string bytes = data.bytes;
    bytes.resize(data.patches.empty() ? bytes.size() : data.size);
    types_ = values_ = "";
    std::uint32_t written = 0;
    bool differs = false;
    for (const DataTemplate::Patch& patch : data.patches) {
      const NumberBinding number = patch.number
                                       ? numbers_[*patch.number]
                                       : NumberBinding{false, static_cast<std::uint32_t>(patch.addend)};
      if (number.differs) {
        differs = true;
        add_store(data, patch, number);
      } else if (patch.symbol.empty()) {
        for (std::uint32_t i = 0; i < patch.size * patch.count; ++i)
          bytes[patch.offset + i] = static_cast<char>(number.value >> 8 * (i % patch.size));
      } else {
        add_bytes(bytes, written, patch.offset);
        add_piece("ptr", fmt::format("getelementptr (i8, ptr {}, i16 {})", patch.symbol,
                                     static_cast<std::int16_t>(number.value)));
        written = patch.offset + patch.size;
      }
    }
    // A variable of no size still needs an address of its own.
    add_bytes(bytes, written, std::max(data.size, 1U));
    // The optimiser assumes nothing about the contents of a plain `global`.
    const bool is_opaque = !data.is_anonymous || data.size > largest_analysable_object;
    const char* linkage = is_opaque ? "global" : differs ? "internal global" : "private constant";
    definitions_ +=
        fmt::format("{} = {} <{{{}}}> <{{{}}}>{}\n", data.symbol, linkage, types_, values_, data.attributes);
  }

  std::string text() const {
    return fmt::format("{}define internal void {}() alwaysinline nounwind {{\n{}  ret void\n}}\n",
                       definitions_, ProgramTemplate::patch_function, stores_);
  }

 private:
  void add_piece(const std::string& type, const std::string& value) {
    const char* separator = types_.empty() ? "" : ", ";
    types_ += separator + type;
    values_ += separator + type + ' ' + value;
  }

  void add_bytes(std::string_view bytes, std::uint32_t begin, std::uint32_t end) {
    if (begin == end) return;
    add_piece(fmt::format("[{} x i8]", end - begin),
              bytes.empty() ? "zeroinitializer" : 'c' + ir_string(bytes.substr(begin, end - begin)));
  }

  void add_store(const DataTemplate& data, const DataTemplate::Patch& patch, const NumberBinding& number) {
    const std::string name = fmt::format("%n{}", stores_.size());
    const std::string type = patch.symbol.empty() ? fmt::format("i{}", 8 * patch.size) : "ptr";
    const std::string value =
        patch.symbol.empty()
            ? fmt::format("{} i32 {} to {}", patch.size < 4 ? "trunc" : "bitcast", name, type)
            : fmt::format("getelementptr i8, ptr {}, i32 {}", patch.symbol, name);
    stores_ +=
        fmt::format(fmt::runtime(store_loop), fmt::arg("n", name), fmt::arg("label", name.substr(1)),
                    fmt::arg("number", number_instruction(number)), fmt::arg("value", value),
                    fmt::arg("type", type), fmt::arg("symbol", data.symbol), fmt::arg("first", patch.offset),
                    fmt::arg("size", patch.size), fmt::arg("end", patch.offset + patch.size * patch.count),
                    fmt::arg("align", std::min(patch.size, 2U)));
  }

  std::span<const NumberBinding> numbers_;
  std::string types_;
  std::string values_;
  std::string definitions_;
  std::string stores_;
};

}  // namespace

std::string complete(std::string_view code, std::span<const DataTemplate> objects,
                     std::span<const NumberBinding> numbers) {
  DataWriter data(numbers);
  for (const DataTemplate& object : objects) data.add(object);
  std::string text = data.text();
  std::size_t position = 0;
  for (std::size_t mark = 0; (mark = code.find(ProgramTemplate::number_mark, position)) != code.npos;) {
    text += code.substr(position, mark - position);
    position = code.find(ProgramTemplate::number_mark, mark + 1) + 1;
    text += number_instruction(numbers[std::stoul(std::string(code.substr(mark + 1, position - mark - 2)))]);
  }
  return text.append(code.substr(position));
}

std::string ir_string(std::string_view bytes) {
  std::string text = "\"";
  for (const unsigned char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
      text += static_cast<char>(byte);
    else
      text += fmt::format("\\{:02X}", byte);
  }
  return text + '"';
}

}  // namespace tilevm::csl
