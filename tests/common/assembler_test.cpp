// The parts of the assembler, the linker and the image format that every target shares.

#include <algorithm>
#include <array>
#include <random>

#include "tilevm/assembler/driver/build.hpp"
#include "tilevm/isa/debug_info.hpp"
#include "tilevm/isa/disassembler.hpp"
#include "tilevm/isa/elf.hpp"
#include "tilevm/support/platform/output_file.hpp"
#include "tilevm/tests/support/support.hpp"

namespace tilevm::test {
namespace {

BuildOptions ipu() { return {&chip_named("mk2")}; }

std::vector<std::uint32_t> words_of(const std::shared_ptr<const Image>& image, const char* name,
                                    std::size_t count) {
  return read_values<std::uint32_t>(*make_machine(image), name, count);
}

TEST_CASE("expressions over addresses are worked out by the linker") {
  const auto image = build_text("a.S", R"(
    .globl table, code, later
    .set quarter, code / 4
    code: nop
    .data
    .align 4
    table: .long code, quarter, later - code, forward * 2, (table & 3) == 0, -(~later)
    .set forward, 21
    .section .rodata
    later: .long 0
  )",
                                ipu());
  const Program& program = image->programs[0];
  const std::uint32_t code = program.find_symbol("code")->address;
  const std::uint32_t later = program.find_symbol("later")->address;
  CHECK(words_of(image, "table", 6) ==
        std::vector<std::uint32_t>{code, code / 4, later - code, 42, UINT32_MAX, later + 1});
}

TEST_CASE("operators keep their precedence, and expressions within the limits their values") {
  const std::string deep = std::string(512, '(') + "7" + std::string(512, ')');
  std::string long_list = "0";
  for (int count = 0; count < 20'000; ++count) long_list += ", 1 + 1";
  const std::string digits(2000, '9');
  const auto image = build_text("a.S",
                                fmt::format(R"(
    #define SAME(x) x
    #if {0} == 7
    .globl table
    .set early, 42 / late
    .data
    .align 4
    table: .long 1 + 2 * 3, 1 << 2 + 1, 24 / 2 / 3, -7 / 2, 7 % -4, 6 / -1, -8 >> 62, 1 | 2 * 2, 2 * 3 << 1
    .long 84 / late, early, 64 / (end - table), SAME({0})
    .set late, -2
    .long 0, 0, 0
    end: .byte {1}
    .ascii "{2}" # {2}
    #endif
  )",
                                            deep, long_list, digits),
                                ipu());
  CHECK(read_values<std::int32_t>(*make_machine(image), "table", 13) ==
        std::vector<std::int32_t>{7, 5, 4, -3, 3, -6, 3, 5, 12, -42, -21, 1, 7});
}

TEST_CASE("a wide pattern aligns a gap that it does not fill evenly") {
  const auto image = build_text("a.S", ".globl a\n.data\na: .byte 1\n.balignw 4, 0x0302\n.long 7\n", ipu());
  CHECK(words_of(image, "a", 2)[1] == 7);
}

TEST_CASE("assembly errors name the user's line and column") {
  const std::pair<const char*, const char*> cases[] = {
      {"nop\n  setzii $m0, 1\n", "a.S:2:3: error: unknown instruction 'setzii'"},
      {"nop\n  setzii $m0, 1\n", "did you mean 'setzi'?"},
      {"#define BIG 0x7654321\n/* two\nlines */\nsetzi $m0,   BIG\n",
       "a.S:4:14: error: 124076833 is out of range"},
      {"setzi $m0\n", "a.S:1:1: error: 'setzi' takes 2 operands, not 1"},
      {"setzi $m0, (1\n", "a.S:1:"},
      {"setzi $m0,\n", "error: expected an operand"},
      {".macro load r\n  nop\n  setzi \\r, 1\n.endm\n\nload $x1\n",
       "a.S:3:9: error: '$x1' cannot be operand 1"},
      {".macro load r\n  nop\n  setzi \\r, 1\n.endm\n\nload $x1\n",
       "a.S:6:1: note: while in macro instantiation"},
      {".rept 2\nnop\n.byte 1 +\n.endr\n", "a.S:3:"},
      {"\n#include \"absent.h\"\n", "a.S:2:10: error: 'absent.h' file not found"},
      {"nop\nbri 1f\n", "a.S:2:1: error: no numbered label"},
      {".globl f\nf: nop\nbri .Lgone\n", "a.S:3:1: error: undefined label '.Lgone'"},
      {".globl f\nf: nop\nbri elsewere\nelsewhere: nop\n", "a.S:3:1: error: undefined symbol 'elsewere'"},
      {".globl f\nf: nop\nbri elsewere\nelsewhere: nop\n", "did you mean 'elsewhere'?"},
      {".globl f\nf: setzi $m0, f * 64\n", "a.S:2:4: error: operand 2 of 'setzi' comes to"},
      {".globl f\n.data\nf: .short f\n", "a.S:3:11: error: this value comes to"},
      {".globl f\n.data\nf: .long f / (f - f)\n", "divides by zero"},
      {".data\nnop\n", "a.S:2:1: error: an instruction in '.data', which is not a code section"},
      {".byte 1\nnop\n", "a.S:2:1: error: the data before this instruction leaves it unaligned"},
      {".data\na: .long 0\n.text\n.size a, . - a\n", "a.S:4:12: error: the size of 'a' is not a distance"},
      {".globl a\n.size a, b\n", "a.S:2:10: error: the size of 'a'"},
      {".comm a, 4\n.comm a, 8\n", "error: 'a' already has another size"},
      {".file 100000000 \"a\"\n", "a.S:1:1: error: file numbers go up to"},
      {"1:\n9223372036854775807:\n", "a.S:2:1: error: numbered labels go up to"},
      {"1: bri 4294967295f\n", "a.S:1:8: error: numbered labels go up to"},
      {"1:\n.data\n.long -~4294967295b\n", "a.S:3:9: error: numbered labels go up to"},
      {".bundle_lock\n", "a.S:1:1: error: .bundle_lock is not supported"},
      {".weakref a, a\n.long a\n", "a.S:1:1: error: .weakref is not supported"},
      {".bss\n.zero 0x7fffffff\n", "a.S:2:7: error: cannot reserve 2147483647 bytes"},
      {".globl a, b\n.bss\na: .zero 400000\n.size a, 400000\nb: .zero 300000\n.size b, 300000\n",
       "400000 bytes: a"},
  };
  for (const auto& [text, message] : cases) CHECK_CONTAINS(build_errors("a.S", text, ipu()), message);
}

TEST_CASE("line information follows macros and includes") {
  const Workspace folder;
  folder.write("sub dir/été.h", "// caf\xe9\r\n#define TWICE nop; nop\r\n.macro once\r\n  nop\r\n.endm");
  const auto image = build_files(
      {folder.write("a.S",
                    "\xef\xbb\xbf#include \"sub dir/été.h\"\r\n.globl f\r\nf:\r\n TWICE\r\n once\r\n nop")},
      ipu());
  const Program& program = image->programs[0];
  const DebugInfo debug(program);
  const std::uint32_t start = program.find_symbol("f")->address;
  const std::pair<const char*, std::uint32_t> expected[] = {
      {"a.S", 4}, {"a.S", 4}, {"sub dir/été.h", 4}, {"a.S", 6}};
  for (std::uint32_t index = 0; index < 4; ++index) {
    const SourceLocation where = debug.source_of(start + 4 * index);
    CHECK(where.file == folder / expected[index].first);
    CHECK(where.line == expected[index].second);
  }
  CHECK(debug.source_of(start + 16).file.empty());
}

TEST_CASE(
    "the linker resolves across files, drops what nothing reaches and takes archive members on demand") {
  const Workspace folder;
  const auto object = [&](const std::string& name, const char* text) {
    Diagnostics warnings;
    write_file(folder / (name + ".o"),
               build_object(folder.write(name + ".S", text), ipu(), warnings).contents);
    return folder / (name + ".o");
  };
  const std::string main = object("main", R"(
    .globl start, result
    .weak setting, optional
    start: setzi $m0, result
    .data
    result: .long needed, setting, optional
    setting: .long 1
    .section .text.unused, "ax"
    unused: bri nowhere
  )");
  const std::string strong = object("strong", ".globl setting\n.set setting, 77\n");
  object("needed", ".globl needed\n.set needed, 5\n");
  object("spare", ".globl spare, optional\n.set spare, 6\n.set optional, 9\n");
  REQUIRE(run_process({"ar", "rc", "library.a", "spare.o", "needed.o"}, folder.path()).status == 0);

  BuildOptions options = ipu();
  options.entry = "start";
  const auto image = build_files({main, folder / "library.a", strong}, options);
  CHECK(words_of(image, "result", 3) == std::vector<std::uint32_t>{5, 77, 0});
  CHECK(image->programs[0].find_symbol("unused") == nullptr);
  CHECK(image->programs[0].find_symbol("spare") == nullptr);
  CHECK_THROWS_WITH_AS(build_files({strong, strong}, options),
                       doctest::Contains("'setting' is defined twice"), Error);
  CHECK_THROWS_WITH_AS(build_files({strong}, {&chip_named("v1A")}), doctest::Contains("built for mk2"),
                       Error);
}

TEST_CASE("an object is read at an odd halfword, where an archive may put it") {
  const Bytes object =
      write_elf({.type = ET_REL, .sections = {{}, {".data", SHT_PROGBITS, 0, bytes_of("word")}}});
  Bytes shifted(2);
  shifted.insert(shifted.end(), object.begin(), object.end());
  CHECK(text_of(read_elf(ByteView(shifted).subspan(2)).contents_of(".data")) == "word");
}

TEST_CASE("a listing assembles again although local names repeat") {
  const Workspace folder;
  check_round_trip(*build_files(
      {folder.write("a.S", ".globl a\na: nop\nloop: bri loop\n.data\n\"odd name\": .long \"odd name\", b\n"),
       folder.write("b.S", ".globl b\n.align 16\nb: setzi $m0, loop\nloop: bri loop\n.byte 1, 2, 3\n")},
      ipu()));
}

TEST_CASE("a damaged image or object is loaded or refused, and never crashes") {
  const Workspace folder;
  const std::string source = folder.write("a.S", ".globl f\nf: setzi $m0, d\nexitz $m0\n.data\nd: .long f\n");
  Diagnostics warnings;
  const Bytes object = build_object(source, ipu(), warnings).contents;
  const Bytes image = write_image(*build_files({source}, ipu()));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    Bytes bytes = round % 2 == 0 ? image : object;
    if (round % 10 < 2)
      bytes.resize(random() % bytes.size());
    else
      for (int flips = 0; flips < 3; ++flips) bytes[random() % bytes.size()] = random();
    try {
      const Program program = round % 2 == 0
                                  ? read_image(bytes, "image").programs.at(0)
                                  : link_program(std::array{ObjectFile{"object", bytes}}, ipu(), warnings);
      disassemble(program);
      DebugInfo(program).source_of(program.code_base);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused >= 300);
}

TEST_CASE("an image from a later release says so") {
  Bytes image = write_image(*build_text("a.S", "nop", ipu()));
  const std::size_t preamble =
      text_of(image).find(static_cast<char>(format_version) + std::string("\x03mk2"));
  REQUIRE(preamble != std::string_view::npos);
  image[preamble] = 99;
  CHECK_THROWS_WITH_AS(read_image(image, "new"), doctest::Contains("format version 99"), Error);
}

TEST_CASE("every table's signatures are unique") {
  for (const Target target : all_targets)
    for (const Form& form : table_of(target).forms())
      if (table_of(target).form_with_signature(form.signature()) != form.fixed.form)
        FAIL_CHECK(form.signature());
  CHECK(table_of(Target::dpu).form_with_signature("no such") == std::nullopt);
}

TEST_CASE("byte ranges agree with a plain set") {
  std::mt19937 random(2);
  ByteRanges ranges;
  std::array<bool, 80> model{};
  for (int round = 0; round < 3000; ++round) {
    const std::uint32_t address = random() % 64;
    const std::uint32_t size = random() % 12;
    std::array<bool, 80> seen;
    seen.fill(true);
    for (const auto [begin, end] : ranges.gaps(address, size))
      std::fill(seen.begin() + begin, seen.begin() + end, false);
    REQUIRE(std::equal(&seen[address], &seen[address + size], &model[address]));
    REQUIRE(ranges.contains_any(address, size) ==
            (std::count(&model[address], &model[address + size], true) != 0));
    const bool adds = random() % 2 == 0;
    (ranges.*(adds ? &ByteRanges::add : &ByteRanges::remove))(address, size);
    std::fill_n(&model[address], size, adds);
  }
}

}  // namespace
}  // namespace tilevm::test
