// The IPU's answers to what shared code asks of a target; isa/targets.hpp has the questions.

#include "tilevm/isa/disassembler.hpp"
#include "tilevm/isa/ipu/chip.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm::ipu {
namespace {

class Traits final : public TargetTraits {
 public:
  std::span<const tilevm::Chip* const> chips() const override { return ipu::chips(); }
  const InstructionTable& instruction_table() const override { return ipu::instruction_table(); }

  std::string_view source_ending() const override { return ".cpp"; }
  std::span<const std::string_view> assembly_signs() const override {
    static constexpr std::string_view signs[] = {"$m", "$a", "$lr", "$sp", "poplar/", "__IPU__"};
    return signs;
  }
  Definitions size_definitions(const tilevm::Chip&, std::optional<std::uint32_t>,
                               std::optional<std::uint64_t>) const override {
    return {};
  }

  bool has_layout() const override { return false; }
  std::string listing_of(const Image& image) const override { return disassemble(image.programs.at(0)); }

  bool has_fabric() const override { return false; }
  bool host_starts_threads() const override { return true; }
  bool all_threads_run_code() const override { return true; }
  std::string_view thread_noun() const override { return "worker"; }
  std::uint32_t threads_to_fill_pipeline() const override { return worker_count; }
};

}  // namespace

const TargetTraits& traits() {
  static constexpr Traits instance;
  return instance;
}

}  // namespace tilevm::ipu
