#include "tilevm/emulator/wse/memo/wiring.hpp"

namespace tilevm::wse {
namespace {

std::uint64_t turns_of(const Stream& stream) {
  if (stream.length == endless) return UINT64_MAX;
  return stream.elements_per_cycle == 1 ? stream.length : (stream.length + 1) / 2;
}

StreamPlan::Operand operand_of(const Cursor& cursor) {
  using enum StreamPlan::Place;
  if (cursor.kind == Cursor::Kind::value) return {};
  if (cursor.kind == Cursor::Kind::fabric) return {fabric, cursor.colour, cursor.packed ? 2 : 4};
  return {memory, 0, cursor.step()};
}

Kernel plain_kernel_of(const Stream& stream) {
  for (const Cursor* cursor : {&stream.dest, &stream.first, &stream.second})
    if (cursor->kind == Cursor::Kind::nested || cursor->kind == Cursor::Kind::circular) return nullptr;
  const Kernel kernel = find_kernel(stream.function, {});
  for (unsigned format = 1; format < HalfFormat::count; ++format)
    if (find_kernel(stream.function, HalfFormat::numbered(format)) != kernel) return nullptr;
  return stream.elements_per_cycle == 1 ? kernel : nullptr;
}

}  // namespace

StreamPlan::StreamPlan(Stream& timeless)
    : operands{operand_of(timeless.dest), operand_of(timeless.first), operand_of(timeless.second)},
      turns(turns_of(timeless)),
      plain_kernel(plain_kernel_of(timeless)),
      stream(&timeless),
      can_begin_batch(timeless.is_plain && timeless.ramps == ramp_out),
      sends_halves(timeless.dest.kind == Cursor::Kind::fabric && timeless.dest.size == 2),
      accumulates(timeless.accumulates) {}

}  // namespace tilevm::wse
