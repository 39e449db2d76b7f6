#include "tilevm/isa/wse/descriptor_fields.hpp"

#include <fmt/format.h>

#include <bit>

#include "tilevm/isa/image.hpp"
#include "tilevm/isa/wse/chip.hpp"

namespace tilevm::wse {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

std::string stated(std::uint16_t number) { return number == unstated ? "unstated" : std::to_string(number); }

void add_flags(const Descriptor& descriptor, Fields& fields) {
  constexpr std::pair<std::uint16_t, const char*> flags[] = {
      {flag::wavelet_index_offset, "wavelet_index_offset"},
      {flag::control, "control"},
      {flag::advance_switch, "advance_switch"},
      {flag::control_transform, "control_transform"},
      {flag::zero_first_source, "zero_first_source"},
      {flag::zero_second_source, "zero_second_source"}};
  constexpr const char* simd_modes[] = {"", "simd_32", "simd_64", "simd_32_or_64"};
  constexpr const char* priorities[] = {"", "low", "medium", "high"};
  for (const auto& [bit, name] : flags)
    if ((descriptor.flags & bit) != 0) fields.emplace_back(name, "true");
  if (descriptor.simd_mode() != SimdMode::none)
    fields.emplace_back("simd_mode", simd_modes[static_cast<int>(descriptor.simd_mode())]);
  if (descriptor.priority() != Priority::unstated)
    fields.emplace_back("priority", priorities[static_cast<int>(descriptor.priority())]);
}

Fields fields_of_kind(const Descriptor& descriptor, const Program& program) {
  const std::string address = program.describe(data_space, descriptor.address);
  const std::string extent =
      descriptor.extent == endless_extent ? "endless" : std::to_string(descriptor.extent);
  const auto& [first, second, third] = descriptor.outer;
  switch (descriptor.kind()) {
    case DescriptorKind::mem1d:
      return {{"kind", "mem1d"},
              {"address", address},
              {"extent", extent},
              {"stride", std::to_string(descriptor.stride)}};
    case DescriptorKind::mem4d:
      return {
          {"kind", "mem4d"},
          {"address", address},
          {"extents", fmt::format("{{{}, {}, {}, {}}}", extent, first.extent, second.extent, third.extent)},
          {"strides",
           fmt::format("{{{}, {}, {}, {}}}", descriptor.stride, first.stride, second.stride, third.stride)}};
    case DescriptorKind::circbuf:
      return {{"kind", "circbuf"},
              {"address", address},
              {"extent", extent},
              {"wraparound", std::to_string(first.extent)}};
    case DescriptorKind::fabin:
    case DescriptorKind::fabout:
      return {{"kind", descriptor.kind() == DescriptorKind::fabin ? "fabin" : "fabout"},
              {"color", stated(descriptor.colour())},
              {"queue", stated(descriptor.queue())},
              {"extent", extent}};
    case DescriptorKind::fifo:
      return {{"kind", "fifo"},
              {"buffer", address},
              {"words", std::to_string(std::bit_cast<FifoRecord>(descriptor).buffer_words)}};
  }
  return {{"kind", "invalid"}};
}

}  // namespace

Fields fields_of(const Descriptor& descriptor, const Program& program) {
  Fields fields = fields_of_kind(descriptor, program);
  add_flags(descriptor, fields);
  return fields;
}

}  // namespace tilevm::wse
