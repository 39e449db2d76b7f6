#include "tilevm/assembler/ipu/stack_needs.hpp"

#include <llvm/Support/LEB128.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "tilevm/isa/ipu/registers.hpp"
#include "tilevm/isa/ipu/table.hpp"

namespace tilevm::ipu {
namespace {

Word first_word_of(ByteView bytes) {
  Word word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

class CallDepths {
 public:
  explicit CallDepths(const Program& program) : program_(program) {
    read_frames();
    if (frames_.empty()) return;
    for (const Symbol& symbol : program.symbols)
      if (symbol.kind == SymbolKind::function && program.operation_at(symbol.address) != nullptr)
        functions_[symbol.address] = &symbol;
    find_pointers();
  }

  StackNeeds deepest() {
    StackNeeds needs;
    for (const auto& [address, symbol] : functions_) {
      const bool on_supervisor = (program_.operation_at(address)->marks & mark::supervisor) != 0;
      StackNeed& need = on_supervisor ? needs.supervisor : needs.worker;
      if (const std::uint64_t bytes = depth_from(address); bytes > need.bytes) need = {bytes, symbol->name};
    }
    return needs;
  }

 private:
  // An entry is a function's address and, in LEB128, the size of its frame.
  void read_frames() {
    const auto section = std::ranges::find(program_.attachments, ".stack_sizes", &Attachment::name);
    if (section == program_.attachments.end()) return;
    for (ByteView rest = section->contents; rest.size() > sizeof(Word);) {
      unsigned length = 0;
      std::uint32_t& frame = frames_[first_word_of(rest)];
      rest = rest.subspan(sizeof(Word));
      frame = std::max<std::uint32_t>(frame,
                                      llvm::decodeULEB128(rest.data(), &length, rest.data() + rest.size()));
      rest = rest.subspan(length);
    }
  }

  // A function can be called through a pointer if its address is in an instruction or in a word of data.
  void find_pointers() {
    const auto note = [&](std::uint32_t value) {
      if (functions_.contains(value)) pointed_to_.insert(value);
    };
    for (const Operation& op : program_.code) note(op.imm);
    for (const Section& section : program_.sections)
      for (ByteView rest = section.contents; rest.size() >= sizeof(Word); rest = rest.subspan(sizeof(Word)))
        note(first_word_of(rest));
  }

  std::uint64_t depth_from(std::uint32_t function) {
    if (const auto [known, is_new] = depths_.try_emplace(function, 0); !is_new) return known->second;
    std::uint64_t deepest = 0;
    const std::uint32_t size = functions_.at(function)->size;
    for (std::uint32_t offset = 0; offset < size; offset += instruction_bytes) {
      const Operation* op = program_.operation_at(function + offset);
      if (op == nullptr) continue;
      const Form& form = instruction_table().form_of(*op);
      if (has(form, trait::control) && functions_.contains(op->target))
        deepest = std::max(deepest, depth_from(op->target));
      // A call through a pointer first sets the return address to just after its jump.
      if (form.mnemonic == "setzi" && op->d == reg::return_address &&
          op->imm == function + offset + 2 * instruction_bytes)
        for (const std::uint32_t callee : pointed_to_) deepest = std::max(deepest, depth_from(callee));
    }
    return depths_[function] = frames_[function] + deepest;
  }

  const Program& program_;
  // These four are by a function's address.
  std::map<std::uint32_t, const Symbol*> functions_;
  std::map<std::uint32_t, std::uint32_t> frames_;
  std::map<std::uint32_t, std::uint64_t> depths_;
  std::set<std::uint32_t> pointed_to_;
};

}  // namespace

StackNeeds stack_needs_of(const Program& program) { return CallDepths(program).deepest(); }

}  // namespace tilevm::ipu
