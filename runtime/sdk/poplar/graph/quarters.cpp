#include "tilevm/runtime/sdk/poplar/graph/quarters.hpp"

#include <algorithm>
#include <cmath>
#include <poplar/MetadataCreation.hpp>

#include "tilevm/isa/ipu/quarter.hpp"
#include "tilevm/runtime/sdk/poplar/graph/errors.hpp"
#include "tilevm/runtime/sdk/poplar/graph/types.hpp"

namespace tilevm::ipu::sdk {
namespace {

using Metadata = poplar::QuarterMetadata;

constexpr int largest_quarter = 0x7f;

double value_of_quarter(int bits, Metadata metadata) {
  const bool is_143 = metadata.getFormat() == Metadata::Format::F143;
  return std::ldexp(QuarterFormat::of(is_143).value_of(bits), metadata.getScale());
}

// Rounds to nearest, with ties to even.
std::uint8_t nearest_quarter(double value, Metadata metadata, bool nan_on_overflow) {
  if (!std::isfinite(value)) return quarter_error;
  const auto rounds_above = [&](int bits) {
    // The step above the largest quarter is as wide as the one below it.
    const int below = std::min(bits, largest_quarter - 1);
    const double step = value_of_quarter(below + 1, metadata) - value_of_quarter(below, metadata);
    const double middle = value_of_quarter(bits, metadata) + step / 2;
    return std::abs(value) > middle || (std::abs(value) == middle && bits % 2 != 0);
  };
  int magnitude = 0;
  for (int step = 64; step != 0; step /= 2) magnitude += rounds_above(magnitude + step - 1) ? step : 0;
  if (nan_on_overflow && magnitude == largest_quarter && rounds_above(magnitude)) return quarter_error;
  return magnitude | (value < 0 && magnitude != 0 ? 0x80 : 0);
}

std::uint8_t metadata_bits(Metadata::Format format, int scale) {
  if (scale < -32 || scale > 31) refuse("the scale of quarters is from -32 to 31, not {}", scale);
  return (format == Metadata::Format::F143 ? 0x80 : 0) | (scale & fp::quarter_scale_bits);
}

}  // namespace

poplar::Tensor with_metadata(poplar::Graph& graph, const poplar::Tensor& tensor,
                             const poplar::Tensor& metadata) {
  if (!tensor.elementType().requiresMetadata()) return tensor;
  GraphState& state = *graph.scope().state;
  const std::uint32_t variable = state.variables->back().id;
  View view = tensor.view();
  view.metadata = metadata;
  if (!metadata.valid())
    view.metadata =
        createVariableMetadataTensor(graph, Metadata::Format::F152, 0, tensor.getDebugStr()).reshape({});
  state.own_view(view.metadata);
  if (view.metadata.elementType() != poplar::QUARTER_METADATA || view.metadata.numElements() != 1)
    refuse<poplar::tensor_metadata_error>("metadata is one QUARTER_METADATA, but '{}' is {} of shape {}",
                                          metadata.getDebugStr(), name_of(metadata.elementType()),
                                          metadata.shapeToString());
  state.metadata[variable] = view.metadata;
  return poplar::Tensor::of(std::move(view));
}

bool have_same_metadata(const poplar::Tensor& first, const poplar::Tensor& second) {
  const poplar::Tensor own = first.getMetadata().flatten();
  const poplar::Tensor other = second.getMetadata().flatten();
  std::array<std::uint8_t, 2> bits{};
  return own == other ||
         (own.getConstantValue(bits.data()) && other.getConstantValue(&bits[1]) && bits[0] == bits[1]);
}

Bytes to_quarters(const poplar::Tensor& metadata, const void* values, const poplar::TypeTraits& traits,
                  std::size_t count) {
  Metadata known;
  // Zero is the same in every format and at every scale.
  if (!metadata.valid() || !metadata.getConstantValue(&known.data())) {
    const auto* bytes = static_cast<const std::uint8_t*>(values);
    if (std::any_of(bytes, bytes + count * traits.size, [](std::uint8_t byte) { return byte != 0; }))
      refuse<poplar::tensor_metadata_error>(
          "quarters that are given values other than zero need constant metadata");
  }
  Bytes quarters(count);
  poplar::convertToDeviceType(poplar::QUARTER, known, values, traits, quarters.data(), count);
  return quarters;
}

}  // namespace tilevm::ipu::sdk

namespace poplar {

QuarterMetadata::QuarterMetadata(Format format, signed char scale)
    : bits_(core::metadata_bits(format, scale)) {}

Tensor createConstantMetadataTensor(Graph& graph, QuarterMetadata::Format format, int scale,
                                    const DebugContext& context) {
  const Tensor metadata =
      graph.addConstant(QUARTER_METADATA, {1}, core::metadata_bits(format, scale), {context, "metadata"});
  graph.setTileMapping(metadata, 0);
  return metadata;
}

Tensor createVariableMetadataTensor(Graph& graph, QuarterMetadata::Format format, int scale,
                                    const DebugContext& context) {
  const Tensor metadata = graph.addVariable(QUARTER_METADATA, {1}, {context, "metadata"});
  graph.setTileMapping(metadata, 0);
  graph.setInitialValue(metadata, core::metadata_bits(format, scale));
  return metadata;
}

void setMetadataTensor(Graph& graph, QuarterMetadata::Format format, const Tensor& scale,
                       const Tensor& metadata, program::Sequence& program, const DebugContext& context) {
  const ComputeSet set = graph.addComputeSet({context, "metadata"});
  const VertexRef vertex = graph.addVertex(set, "poplar_rt::SetMetadata",
                                           {{"scale", scale},
                                            {"metadata", metadata.reinterpret(UNSIGNED_CHAR)},
                                            {"format", core::metadata_bits(format, 0)}});
  graph.setTileMapping(vertex, 0);
  program.add(program::Execute(set));
}

void convertToDeviceType(const Type& type, const QuarterMetadata& metadata, const void* source,
                         const TypeTraits& traits, void* destination, std::size_t count, bool nanOnOverflow) {
  if (type != QUARTER) return convertToDeviceType(type, source, traits, destination, count);
  for (std::size_t index = 0; index < count; ++index) {
    const auto* bytes = static_cast<const std::uint8_t*>(source) + index * traits.size;
    static_cast<std::uint8_t*>(destination)[index] =
        core::nearest_quarter(load_element(core::element_of(traits), bytes).real, metadata, nanOnOverflow);
  }
}

void convertFromDeviceType(const Type& type, const QuarterMetadata& metadata, const void* source,
                           void* destination, const TypeTraits& traits, std::size_t count) {
  if (type != QUARTER) return convertFromDeviceType(type, source, destination, traits, count);
  for (std::size_t index = 0; index < count; ++index) {
    const double value = core::value_of_quarter(static_cast<const std::uint8_t*>(source)[index], metadata);
    store_element(core::element_of(traits), tilevm::Number::fraction(value),
                  static_cast<std::uint8_t*>(destination) + index * traits.size);
  }
}

}  // namespace poplar
