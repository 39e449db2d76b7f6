#pragma once

// The named data of a run. A buffer is a symbol of the program, memory that the host places on each core, a
// table that stays on the host, or an array that is spread over a grid's domain.

#include <map>

#include "tilevm/emulator/machine.hpp"
#include "tilevm/runtime/plan/plan_constants.hpp"
#include "tilevm/runtime/plan/plan_grid.hpp"
#include "tilevm/runtime/plan/separations.hpp"

namespace tilevm {

inline constexpr std::uint32_t most_buffer_elements = 1U << 27;

// Data that the host knows by name: a symbol of the program, or memory that the host placed.
struct Buffer {
  std::string name;
  ElementType type;
  bool type_is_guessed = false;
  // The shape of the array in the program's source. Empty where that is not known, or the user gives another
  // type.
  Shape declared_shape;
  // Absent for a symbol that is taken whole, whose size may differ between cores.
  std::optional<std::uint32_t> count;
  // For a structure, how many entries the user listed.
  std::size_t entries = 0;
  // Where the host put it. Absent for a symbol that the program holds.
  std::optional<Placement> placed;
  bool host_only = false;
  // By core, what the host last gave. Expected results are computed from these, never from the run's output.
  std::map<std::uint32_t, Array> given;
  // The present contents of a buffer that is spread over a grid. It is whole only here on the host, where it
  // counts as core 0's.
  std::optional<Bytes> spread;
};

// A plan's buffers on one machine. It is also the scope in which the plan's formulas are evaluated.
// Everything here throws Error.
class Buffers final : public PlanConstants {
 public:
  // Places the plan's buffers, but writes nothing.
  Buffers(Machine& machine, const RunPlan& plan);

  Machine& machine() const { return machine_; }

  // A copy that never changes the machine, on which to find a request's errors before it is carried out.
  Buffers dry_run() const;

  const std::optional<PlanGrid>& grid() const { return grid_; }

  // `addressed` says that something points to the buffer, so that it need not be a symbol. A buffer without a
  // place stays out of `avoided`, if it can.
  void declare(const BufferSpec& spec, bool addressed, std::span<const AddressRange> avoided = {});
  // A declared buffer, or else a symbol of the program.
  Buffer& named(const std::string& name, const SourceLocation& where);
  // Nothing on a core whose program lacks it. The size is that of the buffer's count, if it has one.
  std::optional<Placement> locate(const Buffer& buffer, std::uint32_t core) const;
  std::vector<std::uint32_t> cores_with(const Buffer& buffer) const;

  // These reach the bytes wherever the buffer keeps them: on the core, or on the host.
  Bytes read(const Buffer& buffer, std::uint32_t core, const Placement& place) const;
  void write(Buffer& buffer, std::uint32_t core, const Placement& place, ByteView bytes);

  // Whether a `where` formula, if there is one, lets the present element or core through.
  bool allows(const std::optional<Formula>& mask);

  // Where the element `index` of a spread buffer lies.
  Triple coordinates() const;

  // What `core`, `i` and `round` stand for.
  std::uint32_t core = 0;
  std::int64_t index = 0;
  std::int64_t round = 0;
  // How many values each point has, while `index` is within a spread buffer. Otherwise 0.
  std::int64_t values_per_point = 0;
  // Whether count(name) may rest on a guessed type. Otherwise it is an error.
  bool may_guess_counts = true;

  Number variable(const std::string& name, const SourceLocation& where) override;
  Number element(const std::string& buffer, std::optional<std::int64_t> on, std::int64_t at,
                 const SourceLocation& where) override;
  std::int64_t address(const std::string& name, const SourceLocation& where) override;
  std::int64_t count(const std::string& buffer, const SourceLocation& where) override;
  std::int64_t bytes(const std::string& buffer, const SourceLocation& where) override;

 private:
  std::optional<Buffer> from_program(const std::string& name) const;
  [[noreturn]] void refuse_unknown(const std::string& name, const SourceLocation& where) const;
  void spread(const BufferSpec& spec, Buffer& buffer) const;
  std::vector<AddressRange> ranges_to_avoid(const std::string& name, const RunPlan& plan,
                                            std::span<const Separation> separations) const;
  std::optional<std::uint32_t> first_fit(const BufferSpec& spec, std::uint32_t size, const FreeArea& area,
                                         std::span<const AddressRange> avoided);
  Placement allocate(const BufferSpec& spec, std::uint32_t size, std::span<const AddressRange> avoided);

  Machine& machine_;
  std::optional<PlanGrid> grid_;
  std::map<std::string, Buffer> buffers_;
  bool is_dry_run_ = false;
};

// Each field lies at the next multiple of its size. The last offset is the structure's end.
std::vector<std::uint32_t> field_offsets(const std::vector<StructField>& fields);

}  // namespace tilevm
