#include "tilevm/emulator/wse/pe/configuration.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/isa/wse/registers.hpp"

namespace tilevm::wse {
namespace {

// The width of a set of Sides in a register.
constexpr unsigned side_bits = 5;
// A switch position's nibble holds a side's number or `invalid_side`, plus `input_nibble` if it sets rx.
constexpr unsigned invalid_side = 5;
constexpr unsigned input_nibble = 8;

// Each kind of register is one function that returns its value and, given a new one, also stores that.
using Written = std::optional<std::uint16_t>;

// Lays fields out in a register, from bit 0 up.
class Fields {
 public:
  explicit Fields(Written written) : written_(written) {}

  template <class Value>
  Fields& then(Value& field, unsigned bits = 1) {
    value_ |= static_cast<unsigned>(field) << position_;
    if (written_) field = static_cast<Value>(*written_ >> position_ & ((1U << bits) - 1));
    position_ += bits;
    return *this;
  }

  std::uint16_t value() const { return static_cast<std::uint16_t>(value_); }

 private:
  Written written_;
  unsigned value_ = 0;
  unsigned position_ = 0;
};

// The register that holds one 16-bit word of a wider number.
template <class Number>
std::uint16_t word_of(Number& number, unsigned word, Written written) {
  const unsigned shift = 16 * word;
  const auto value = static_cast<std::uint16_t>(number >> shift);
  if (written) number ^= Number{static_cast<std::uint16_t>(value ^ *written)} << shift;
  return value;
}

std::uint16_t route_register(Tick& tick, unsigned colour, Written written) {
  Lane& lane = tick.lane(colour);
  Route& route = lane.route;
  Fields fields(written);
  fields.then(route.positions[0].tx, side_bits).then(route.positions[0].rx, side_bits);
  fields.then(route.swap_y).then(route.swap_x).then(route.pop_mode, 2).then(route.teardown);
  Router& router = tick.pe.router;
  bool for_messages = router.carries_messages(colour);
  fields.then(for_messages);
  router.message_colours = (router.message_colours & ~(1U << colour)) | (for_messages ? 1U << colour : 0);
  if (for_messages && route.positions[0] != SwitchPosition{})
    tick.fault("colour {} has a route, but message passing needs it", colour).advice =
        "<message_passing> takes colours 14 to 18";
  router.has_swaps |= route.swap_x || route.swap_y;
  if (written && !route.teardown) tick.pe.tasks.torn_down &= ~(1U << colour);
  lane.refresh();
  return fields.value();
}

unsigned nibble_of(const Lane& lane, unsigned position) {
  const SwitchPosition& sides = lane.route.positions[position];
  if (sides.rx != 0) return input_nibble | std::countr_zero(sides.rx);
  if (sides.tx != 0) return std::countr_zero(sides.tx);
  return invalid_side | ((lane.input_positions >> position & 1) != 0 ? input_nibble : 0);
}

void set_nibble(Lane& lane, unsigned position, unsigned nibble) {
  const bool is_input = (nibble & input_nibble) != 0;
  const auto side = static_cast<Sides>(1U << (nibble % input_nibble) & all_sides);
  lane.route.positions[position] = is_input ? SwitchPosition{side, 0} : SwitchPosition{0, side};
  lane.input_positions = (lane.input_positions & ~(1U << position)) | (is_input ? 1U << position : 0);
}

std::uint16_t switch_register(Lane& lane, Written written) {
  Fields fields(written);
  for (unsigned position = 1; position < lane.route.positions.size(); ++position) {
    unsigned nibble = nibble_of(lane, position);
    fields.then(nibble, 4);
    // A position may say more than its nibble can, and keeps that unless the nibble changes.
    if (nibble != nibble_of(lane, position)) set_nibble(lane, position, nibble);
  }
  fields.then(lane.route.ring).then(lane.route.position, 2);
  lane.refresh();
  return fields.value();
}

std::uint16_t position_register(Lane& lane, unsigned position, Written written) {
  SwitchPosition& sides = lane.route.positions[position];
  const std::uint16_t value = Fields(written).then(sides.tx, side_bits).then(sides.rx, side_bits).value();
  lane.refresh();
  return value;
}

// Word 0 of a filter has its kind and flags, and the next words have its numbers.
std::uint16_t filter_register(Tick& tick, unsigned colour, unsigned word, Written written) {
  Lane& lane = tick.lane(colour);
  Filter& filter = lane.route.filter;
  if (written && word != 0 && filter.kind == FilterKind::none) {
    if (PendingDiagnostic* warning = tick.warn(WarningKind::absent_filter,
                                               "filter {0} is changed, but colour {0} has no filter", colour))
      warning->advice = "a filter's id is its colour's number here: take it from @get_filter_id";
  }
  Fields fields(written);
  if (word == 0)
    fields.then(filter.kind, 2)
        .then(filter.count_data)
        .then(filter.count_control)
        .then(filter.filter_control);
  unsigned place = 0;
  each_filter_number(filter, [&](std::string_view, std::uint16_t& number) {
    if (++place == word) fields.then(number, 16);
  });
  lane.refresh();
  return fields.value();
}

std::uint16_t queue_register(Tick& tick, unsigned queue, Written written) {
  Queues& queues = tick.pe.queues;
  std::uint8_t unused = 0;
  std::uint8_t colour = queues.colours[queue];
  Fields fields(written);
  fields.then(queue < queue_count ? queues.control_tables[queue] : unused, 3);
  // Only input queues can be unfiltered. An output queue's bit falls outside the 8-bit set, and stays 0.
  const unsigned own_bit = 1U << queue;
  bool is_unfiltered = (queues.unfiltered & own_bit) != 0;
  fields.then(is_unfiltered).then(colour, 5);
  queues.unfiltered = (queues.unfiltered & ~own_bit) | (is_unfiltered ? own_bit : 0);
  bind_queue(tick, queue, colour);
  return fields.value();
}

// The low byte has a bit for each of eight queues that is empty, and the high byte for each that is full.
std::uint16_t queue_status(const Pe& pe, unsigned first_queue) {
  unsigned status = 0;
  for (unsigned queue = 0; queue < queue_count; ++queue) {
    const Pipe* pipe = pipe_of_queue(pe, first_queue + queue);
    if (pipe == nullptr || pipe->empty())
      status |= 1U << queue;
    else if (pipe->full())
      status |= 1U << (queue_count + queue);
  }
  return static_cast<std::uint16_t>(status);
}

// The counter's words, and then its control register.
std::uint16_t timestamp_register(Tick& tick, unsigned word, Written written) {
  Settings& settings = tick.pe.settings;
  std::uint64_t counter = read_timestamp(tick);
  const std::uint16_t value = config::timestamp + word != config::timestamp_control
                                  ? word_of(counter, word, written)
                                  : Fields(written).then(settings.timestamp_runs).value();
  settings.timestamp = settings.timestamp_runs ? counter - tick.now : counter;
  return value;
}

std::uint16_t access_register(Tick& tick, std::uint16_t address, Written written) {
  Pe& pe = tick.pe;
  Settings& settings = pe.settings;
  // `within` leaves the register's position within its group in `index`.
  unsigned index = 0;
  const auto within = [&](std::uint16_t first, unsigned count) {
    index = address - first;
    return index < count;
  };

  if (within(config::timestamp, 4)) return timestamp_register(tick, index, written);
  if (within(config::routes, colour_count)) return route_register(tick, index, written);
  if (within(config::switches, colour_count)) return switch_register(tick.lane(index), written);
  if (within(config::switch_positions, 4 * colour_count))
    return position_register(tick.lane(index / 4), index % 4, written);
  if (within(config::filters, config::words_per_filter * colour_count))
    return filter_register(tick, index / config::words_per_filter, index % config::words_per_filter, written);
  if (within(config::input_queues, queue_count)) return queue_register(tick, index, written);
  if (within(config::output_queues, queue_count)) return queue_register(tick, queue_count + index, written);
  if (within(config::task_priorities, 2)) return word_of(pe.tasks.high_priority, index, written);
  if (within(config::pending_teardowns, 2)) return word_of(pe.tasks.torn_down, index, written);
  if (within(config::prng_state, 2)) return word_of(settings.prngs[settings.active_prng], index, written);
  if (within(config::message_header, 2)) return word_of(settings.message_header, index, written);
  switch (address) {
    case config::flushed_queues:
      // A write clears the bits that it gives as 0.
      return std::exchange(pe.queues.flushed, pe.queues.flushed & written.value_or(0xffff));
    case config::input_queue_status: return queue_status(pe, 0);
    case config::output_queue_status: return queue_status(pe, queue_count);
    case config::half_format: return Fields(written).then(settings.half_format, 2).value();
    case config::main_priority: return Fields(written).then(pe.main_priority, 2).value();
    case config::control_mask: return Fields(written).then(settings.control_mask, 6).value();
    case config::exception_mask:
      if (written) pe.unmasked_exceptions = static_cast<std::uint8_t>(~*written);
      return static_cast<std::uint16_t>(~pe.unmasked_exceptions);
    default: break;
  }
  if (!within(config::first, config::last - config::first + 1)) {
    tick.fault("{:#x} is not a configuration register: they lie from {:#x} to {:#x}", address, config::first,
               config::last);
    return 0;
  }
  if (written && !within(config::fabric_x, 2))
    tick.warn(WarningKind::unmodelled_register,
              "configuration register {:#x} is not modelled: it keeps its value, and controls nothing",
              address);
  if (written) settings.plain_registers.set(address, *written, tick.results.arena);
  if (const auto value = settings.plain_registers.find(address)) return *value;
  if (address == config::fabric_x) return tick.fabric.layout.offset_x + pe.x;
  return address == config::fabric_y ? tick.fabric.layout.offset_y + pe.y : 0;
}

// The colour whose route a register helps to set, if there is one.
std::optional<unsigned> colour_routed_by(unsigned address) {
  if (address - config::routes < colour_count) return address - config::routes;
  if (address - config::switches < colour_count) return address - config::switches;
  if (address - config::switch_positions < 4 * colour_count) return (address - config::switch_positions) / 4;
  return std::nullopt;
}

}  // namespace

std::uint16_t read_configuration(Tick& tick, std::uint16_t address) {
  return access_register(tick, address, std::nullopt);
}

void write_configuration(Tick& tick, std::uint16_t address, std::uint16_t value) {
  const std::optional<unsigned> colour = tick.is_checked() ? colour_routed_by(address) : std::nullopt;
  // Teardown holds a colour's wavelets back, just so that its route can change.
  const SwitchPosition before =
      colour && !tick.lane(*colour).route.teardown ? tick.lane(*colour).current : SwitchPosition{};
  access_register(tick, address, value);
  if (colour) check_route_change(tick, *colour, before);
  tick.pe.may_have_task = true;
  tick.trace("config[{:#x}] = {:#06x}", address, value);
  tick.again_at(tick.now + 1);
}

bool is_view_of_control(std::uint16_t address) {
  const auto within = [&](unsigned first, unsigned count) { return address - first < count; };
  return colour_routed_by(address) || within(config::filters, config::words_per_filter * colour_count) ||
         within(config::input_queues, queue_count) || within(config::output_queues, queue_count) ||
         within(config::task_priorities, 2) || within(config::pending_teardowns, 2) ||
         address == config::flushed_queues || address == config::input_queue_status ||
         address == config::output_queue_status || address == config::main_priority;
}

bool is_data_register(std::uint16_t address) {
  const auto within = [&](unsigned first, unsigned count) { return address - first < count; };
  return within(config::timestamp, 4) || within(config::prng_state, 2) || within(config::fabric_x, 2) ||
         address == config::half_format;
}

std::uint64_t read_timestamp(const Tick& tick) {
  const Settings& settings = tick.pe.settings;
  return (settings.timestamp + (settings.timestamp_runs ? tick.now : 0)) & 0xffff'ffff'ffff;
}

}  // namespace tilevm::wse
