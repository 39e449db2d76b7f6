// Seeded random wafers whose PEs all run one program, in steps of a few phases, as those of a stencil or a
// collective do. So most ticks are found in the memo, on PEs that have other data than the one that recorded
// them. The data steers the PEs here and there, and they race with their own transfers.

#include <random>

#include "tilevm/isa/wse/descriptor.hpp"
#include "tilevm/isa/wse/registers.hpp"
#include "tilevm/tests/wse/random_wafer.hpp"

namespace tilevm::wse::testing::random_wafer {
namespace {

// A flow goes along the rows or the columns in segments, which take turns on two colours. A PE between two
// segments is a node.
struct Flow {
  std::uint32_t number = 0;
  // The flow's place among those of its phase, which sets its queues and its tasks.
  std::uint32_t place = 0;
  // The side by which wavelets leave a router.
  std::uint32_t onward = 0;
  std::uint32_t segment = 1;
  std::uint32_t length = 1;
  // The PEs within a segment also receive.
  bool multicasts = false;
  // A node adds to what it receives, and sends that on.
  bool is_chain = false;
  // The last node sends off the rectangle's edge.
  bool spills = false;
  bool is_received_by_task = false;
  // 1 for words, 2 for halves, and 3 for halves that are packed.
  std::uint32_t format = 1;
  // The length depends on the step and on the host's argument.
  bool varies = false;
  bool ends_with_control = false;
  bool has_switch = false;
  // For a flow that a task receives.
  FilterKind filter = FilterKind::none;

  std::uint32_t colour(std::uint32_t segment_number) const { return 6 + 2 * number + segment_number % 2; }
  // The first of the flow's constants: the PE's role, and the colours that it sends and receives.
  std::uint32_t constant() const { return 1 + 3 * number; }
};

// The bits of a role.
constexpr std::uint32_t sender = 1, receiver = 2;

class LatticeWriter {
 public:
  explicit LatticeWriter(std::uint32_t seed) : random_(seed), is_wse3_(seed % 2 == 1) {
    layout_.width = seed % 8 == 0 ? 33 + below(4) : 3 + below(8);
    layout_.height = seed % 8 == 0 ? 2 : 3 + below(8);
    // A cycle of this many PEs has more ticks than the memo looks up in one go.
    if (seed % 16 == 5) layout_.width = layout_.height = 14 + below(4);
    for (std::uint32_t phase = 1 + below(3); phase > 0; --phase) {
      phases_.emplace_back();
      for (std::uint32_t place = 0, flows = 1 + below(3); place < flows; ++place)
        phases_.back().push_back(make_flow(place));
    }
  }

  std::shared_ptr<const Image> write() {
    for (std::uint32_t y = 0; y < layout_.height; ++y)
      for (std::uint32_t x = 0; x < layout_.width; ++x) {
        layout_.programs.push_back({{{x}, {y}}, 0, {static_cast<std::uint32_t>(random_())}});
        for (const std::vector<Flow>& flows : phases_)
          for (const Flow& flow : flows) route(flow, x, y);
      }
    return build(wafer_text(layout_, std::array{write_program()}), both_chips[is_wse3_ ? 1 : 0]);
  }

 private:
  std::uint32_t below(std::size_t bound) { return random_() % bound; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class Value>
  Value any_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  Flow make_flow(std::uint32_t place) {
    // Only one flow can have the queue of the data task.
    const bool by_task = flows_ == 0 && one_in(3);
    return {.number = flows_++,
            .place = place,
            .onward = below(4),
            .segment = one_in(2) ? 1 : 2 + below(5),
            .length = 1 + below(one_in(4) ? 150 : 12),
            .multicasts = one_in(2),
            .is_chain = !by_task && one_in(4),
            .spills = one_in(3),
            .is_received_by_task = by_task,
            .format = one_in(2) ? 1 : 2 + below(2),
            .varies = one_in(4),
            .ends_with_control = one_in(4),
            .has_switch = one_in(8),
            .filter = static_cast<FilterKind>(by_task ? below(4) : 0)};
  }

  void route(const Flow& flow, std::uint32_t x, std::uint32_t y) {
    // Sides 0 to 3 are west, east, south and north.
    const std::uint32_t count = flow.onward < 2 ? layout_.width : layout_.height;
    const std::uint32_t coordinate = flow.onward < 2 ? x : y;
    const std::uint32_t along = flow.onward == 1 || flow.onward == 2 ? coordinate : count - 1 - coordinate;
    const bool is_node = along % flow.segment == 0;
    const bool is_last = along + 1 == count;
    const bool sends = is_node && (!is_last || flow.spills);
    const bool receives = along != 0 && (is_node || is_last || flow.multicasts);
    const std::uint32_t sent = flow.colour(along / flow.segment);
    const std::uint32_t received = flow.colour((along - 1) / flow.segment);
    const auto onward = static_cast<Sides>(1U << flow.onward);
    if (sends) {
      Route away{{{{bit_of(Side::ramp), onward}}}};
      if (flow.has_switch) away = {{{away.positions[0], {0, onward}}}, 0, true, PopMode::always_pop};
      layout_.routes.push_back({{{x}, {y}}, sent, away});
    }
    if (along != 0) {
      const auto exits = static_cast<Sides>((receives ? bit_of(Side::ramp) : 0) | (is_node ? 0 : onward));
      Route back{{{{static_cast<Sides>(1U << (flow.onward ^ 1)), exits}}}};
      if (flow.filter != FilterKind::none)
        back.filter = {
            .kind = flow.filter, .count_data = true, .limit1 = 2, .max_counter = 1, .max_index = 0x1fff};
      layout_.routes.push_back({{{x}, {y}}, received, back});
    }
    const std::uint32_t role = (sends ? sender : 0) | (receives && !flow.is_received_by_task ? receiver : 0);
    std::vector<std::uint32_t>& constants = layout_.programs.back().constants;
    constants.insert(constants.end(), {role, sent, received});
  }

  std::string descriptor(std::string_view fields) {
    const std::string name = fmt::format("d{}", descriptors_++);
    data_ += fmt::format("{}: .short {}\n", name, fields);
    return name;
  }

  // Each flow of a phase has two buffers of 640 bytes, but now and then it takes another's.
  std::uint32_t buffer_of(const Flow& flow, std::uint32_t role) {
    return area + 640 * (one_in(12) ? below(6) : 2 * flow.place + role - 1);
  }

  // Loads a DSR with any kind of operand in a buffer.
  std::string load_memory(std::string_view dsr, std::uint32_t buffer, std::uint32_t length) {
    std::string fields = fmt::format("{}, {}, {}, 0", buffer, length, one_in(8) ? 0 : 1);
    if (one_in(8)) fields = fmt::format("{}, {}, -1, 0", buffer + 4 * length, length);
    if (one_in(6)) fields = fmt::format("{}, 3, 1, 1, {}, 0, 1, 0, 1, 0", buffer, length / 3 + 1);
    if (one_in(8)) fields = fmt::format("{}, {}, 1, 5, {}, 0", buffer, length, 1 + below(9));
    return fmt::format("ldsr {}, zero, {}{}\n", dsr, descriptor(fields), one_in(6) ? ", SAVE_ADDRESS" : "");
  }

  // Loads a DSR with the flow's way in or out. A WSE-3's queue must first be given the colour.
  std::string load_fabric(std::string_view dsr, const Flow& flow, std::uint32_t role,
                          bool is_control = false) {
    const std::uint32_t queue = role == sender ? std::array{2, 3, 1}[flow.place] : 5 + flow.place;
    unsigned flags = static_cast<unsigned>(role == sender ? DescriptorKind::fabout : DescriptorKind::fabin);
    flags |= is_control ? flag::control : flow.format == 3 ? 1 << flag::simd_shift : 0;
    if (flow.has_switch && role == sender) flags |= flag::advance_switch;
    if (!is_control && one_in(16))
      flags |= any_of({flag::wavelet_index_offset, flag::zero_first_source, flag::control_transform});
    const std::string name =
        descriptor(fmt::format("{}, {}, 0, {}", queue, is_control ? 1 : flow.length, flags));
    setup_ += fmt::format("peconst r1, {}\n sh zero, {} + 4, r1\n", flow.constant() + role, name);
    const std::string binding =
        fmt::format("peconst r1, {}\n lsl r1, r1, 4\n setcfg zero, {}_QUEUES + {}, r1\n",
                    flow.constant() + role, role == sender ? "OUTPUT" : "INPUT", queue);
    return (is_wse3_ ? binding : "") + fmt::format("ldsr {}, zero, {}\n", dsr, name);
  }

  // The first source sets an operation's length. With `varies` it is up to 3 more than the flow's.
  static std::string set_length(const Flow& flow) {
    return fmt::format("add r1, r13, r15\n and r1, r1, {}\n add r1, r1, {}\n dsr.extent src0, r1\n",
                       flow.varies ? 3 : 0, flow.length);
  }

  // Each operation's task counts down in r14.
  std::string options(const Flow& flow, std::uint32_t role, bool may_block) {
    const std::uint32_t priority = one_in(3) ? below(4) << option::priority_shift : 0;
    const auto on_control = static_cast<std::uint32_t>(one_in(6) ? OnControl::terminate : OnControl::nothing);
    return fmt::format("ACTIVATE - {} + {} + {} * TASK\n add r14, r14, 1\n", may_block && one_in(6) ? 1 : 0,
                       priority | on_control << option::on_control_shift, 32 + 2 * flow.place + role);
  }

  std::string arithmetic(const Flow& flow) {
    const std::string function = flow.format == 1 ? any_of({"fadds", "fmuls", "fmacs", "fmaxs"})
                                                  : any_of({"add16", "addc16", "faddh", "fmach"});
    return fmt::format("v.{} dest, src0, src1, {}", function, function.starts_with("fmac") ? "r10, " : "");
  }

  std::string send(const Flow& flow) {
    const std::string source = descriptor(fmt::format("{}, 0, 1, 0", buffer_of(flow, sender)));
    const std::string code =
        load_fabric("dest", flow, sender) + fmt::format("ldsr src0, zero, {}\n", source) + set_length(flow);
    if (one_in(4)) return code + "ldsr.value src1, r10\n" + arithmetic(flow) + options(flow, sender, false);
    if (one_in(4))
      return code + load_memory("src1", buffer_of(flow, sender), 160) + arithmetic(flow) +
             options(flow, sender, false);
    return code + (flow.format == 1 ? "v.mov32" : "v.mov16") + " dest, src0, " + options(flow, sender, false);
  }

  std::string receive(const Flow& flow, bool may_block) {
    const std::uint32_t buffer = buffer_of(flow, receiver);
    if (may_block && !flow.varies && flow.format != 3 && one_in(6))
      return load_fabric("src0", flow, receiver) + fmt::format(R"(stsr zero, out + 32, src0
                            move r2, {}
                            move r3, out + 32
                        1:  v.get{} r1, r3, r2
                            add r10, r10, r1
                            sub r2, r2, 1
                            jne r2, 0, 1b
                         )",
                                                               flow.length, flow.format == 1 ? 32 : 16);
    if (!flow.varies && one_in(6))
      return load_fabric("src1", flow, receiver) +
             fmt::format("ldsr.value src0, r10\n ldsr.pointer dest, {}\n", buffer) + arithmetic(flow) +
             options(flow, receiver, may_block);
    const std::string code =
        load_fabric("src0", flow, receiver) + set_length(flow) + load_memory("dest", buffer, 155);
    if (one_in(2))
      return code + load_memory("src1", buffer, 155) + arithmetic(flow) + options(flow, receiver, may_block);
    return code + (flow.format == 1 ? "v.mov32" : "v.mov16") + " dest, src0, " +
           options(flow, receiver, may_block);
  }

  std::string forward(const Flow& flow) {
    return load_fabric("dest", flow, sender) + load_fabric("src0", flow, receiver) + set_length(flow) +
           load_memory("src1", buffer_of(flow, sender), 155) + arithmetic(flow) +
           options(flow, sender, false);
  }

  // A control wavelet whose commands depend on data. It skips every PE, unless a task takes the flow.
  std::string send_control(const Flow& flow) {
    constexpr std::uint32_t skips_every_pe = 0x0900'9249, advance = 1 << 22;
    const bool is_in_memory = one_in(2);
    return fmt::format("peconst r1, {}\n and r1, r1, {}\n jeq r1, 0, 1f\n", flow.constant(), sender) +
           load_fabric("dest", flow, sender, true) +
           fmt::format("and r1, r10, {}\n or r1, r1, {}\n", advance | (one_in(2) ? 0x400 : 0),
                       (flow.is_received_by_task ? 40 << 16 : skips_every_pe)) +
           (is_in_memory ? "sw zero, out, r1\n ldsr src0, zero, command\n" : "ldsr.value src0, r1\n") +
           "v.mov32 dest, src0\n 1:\n";
  }

  // Work of the main thread's, beside transfers or between them.
  std::string work() {
    const std::uint32_t word = area + 640 * below(6) + 4 * below(8);
    switch (below(27)) {
      case 0:
      case 1: return fmt::format("lw r1, zero, {}\n mul r10, r10, 69069\n xor r10, r10, r1\n", word);
      case 2: return fmt::format("sw zero, {}, r10\n", word);
      case 3:
        // A delay that few PEs take, and for a time that their data sets.
        return fmt::format(
            "mul r10, r10, 69069\n add r10, r10, 1\n lsr r1, r10, {}\n jne r1, 0, 2f\n and r1, r10, 7\n"
            "1: sub r1, r1, 1\n jges r1, 0, 1b\n 2:\n",
            24 + below(8));
      case 4:
      case 5: {
        const std::uint32_t length = 1 + below(one_in(3) ? 60 : 8);
        const std::uint32_t own = one_in(3) ? word : area + 3840;
        return load_memory("dest", own, length + 2) + load_memory("src0", word, length) +
               "ldsr.value src1, r10\n v.add16 dest, src0, src1" +
               (one_in(4) ? ", ACTIVATE - 1 + 41 * TASK\n" : "\n");
      }
      case 6:
        return fmt::format("and r1, r10, 1\n setcfg zero, {}, r1\n",
                           any_of({"HALF_FORMAT", "MAIN_PRIORITY"}));
      case 7:
        return fmt::format("getcfg r1, zero, {}\n add r10, r10, r1\n",
                           any_of({"INPUT_STATUS", "OUTPUT_STATUS"}));
      case 8: return "timestamp zero, out + 8\n lw r1, zero, out + 8\n add r10, r10, r1\n";
      case 9: return "and r1, r10, 0xff00\n jne r1, 0, 1f\n putc 120\n putc 10\n 1:\n";
      case 10:
        return fmt::format("block {0}\n udiv r1, r10, 3\n unblock {0}\n", first_microthread_id + below(8));
      case 11:
        return fmt::format("lw r1, zero, {0}\n sub r1, r1, 1\n sw zero, {0}, r1\n jne r1, 0, 1f\n {1}\n 1:\n",
                           countdown,
                           any_of({"trap 1", "activate 99", "peconst r1, 77", "lw r1, zero, 0xc000"}));
      case 12: return fmt::format("flush.out {}\n", 1 + below(3));
      case 13:
      case 14:
        // Puts a colour into teardown for a while, or has it also go down the ramp.
        return fmt::format(
            "getcfg r2, zero, {0}\n or r1, r2, {1}\n setcfg zero, {0}, r1\n udiv r1, r10, 3\n"
            "setcfg zero, {0}, r2\n",
            fmt::format("ROUTES + {}", 6 + below(std::size_t{2} * flows_)),
            one_in(6) ? bit_of(Side::ramp) : 1 << 14);
      case 15: return "random16 r1\n add r10, r10, r1\n";
      case 16:
        // Half the PEs unmask division by zero, which none of them does.
        return "and r1, r10, 0x80\n or r1, r1, 0xff7f\n setcfg zero, EXCEPTION_MASK, r1\n udiv r1, r10, 3\n"
               "move r1, 0xffff\n setcfg zero, EXCEPTION_MASK, r1\n";
      case 17: return "and r1, r10, 0xc4\n setcfg zero, TASK_PRIORITIES, r1\n";
      case 18:
      case 19:
      case 20:
        // Reads what wavelets may change while the instruction is already waiting for its cycle.
        return fmt::format("udiv r1, r10, 3\n getcfg r1, zero, {}\n add r10, r10, r1\n",
                           one_in(2)
                               ? fmt::format("SWITCHES + {}", 6 + below(std::size_t{2} * flows_))
                               : fmt::format("FILTERS + {}", config::words_per_filter * (6 + below(2)) + 1));
      case 21:
        // Two tasks compete with the others, and their order depends on which have had their turn.
        return "and r1, r10, 1\n add r1, r1, 42\n activate r1\n";
      case 22:
        // A wait of up to some hundred cycles.
        return "and r1, r10, 31\n 1: sub r1, r1, 1\n jges r1, 0, 1b\n";
      default: return "";
    }
  }

  // Goes through one of the flow's buffers while its transfers are under way.
  std::string race(const Flow& flow) {
    return fmt::format(R"(move r2, 0
        1:  lw r1, r2, {0}
            add r10, r10, r1
            sw r2, {0}, r10
            add r2, r2, 4
            jne r2, {1}, 1b
        )",
                       buffer_of(flow, one_in(2) ? sender : receiver), 4 * (2 + below(8)));
  }

  // Starts what the PE's role in a flow asks for. Only the phase's last operation may block the main thread.
  std::string start(const Flow& flow, bool is_last) {
    const auto if_role = [&](std::uint32_t mask, std::uint32_t role, const std::string& code) {
      return fmt::format("peconst r1, {}\n and r1, r1, {}\n jne r1, {}, 5f\n {} 5:\n", flow.constant(), mask,
                         role, code);
    };
    constexpr std::uint32_t both = sender | receiver;
    const std::string sends = if_role(flow.is_chain ? both : sender, sender, send(flow) + work());
    const std::string receives = if_role(flow.is_chain ? both : receiver, receiver, receive(flow, is_last));
    return sends + receives + (flow.is_chain ? if_role(both, both, forward(flow)) : "") + work() +
           (one_in(3) ? race(flow) : "");
  }

  // r12 has the address of the next phase, and r13 the steps that are left.
  std::string write_program() {
    std::string code = "jump r23\n";
    for (std::uint32_t number = 0; number < functions; ++number)
      code += fmt::format(
          ".globl __export_fn.f{0}\n__export_fn.f{0}:\n move r13, {1}\n move r15, r0\n jump phase0\n", number,
          1 + below(6));
    for (std::size_t phase = 0; phase < phases_.size(); ++phase) {
      code += fmt::format("phase{0}:\n move r14, 1\n move r12, after{0}\n", phase);
      for (const Flow& flow : phases_[phase]) code += start(flow, &flow == &phases_[phase].back());
      code += fmt::format("jump count_down\n after{}:\n", phase) + work();
      for (const Flow& flow : phases_[phase])
        if (flow.ends_with_control) code += send_control(flow);
    }
    code += "sub r13, r13, 1\n jne r13, 0, phase0\n unblock.host\n jump r23\n";
    code += "transfer_done:\n" + work() +
            "count_down: sub r14, r14, 1\n jne r14, 0, 1f\n jump r12\n 1: jump r23\n";
    code += "absorb: mul r10, r10, 3\n add r10, r10, r0\n add r11, r11, r1\n jump r23\n";
    code += "tally: add r11, r11, 1\n jump r23\n";
    for (const std::uint32_t task : {42, 43})
      code += fmt::format(
          "rival{0}: mul r11, r11, 5\n add r11, r11, {0}\n random16 r1\n and r1, r1, 3\n jeq r1, 0, 1f\n"
          "and r1, r11, 1\n add r1, r1, 42\n activate r1\n 1: jump r23\n",
          task);

    const Flow& first = phases_.front().front();
    if (first.is_received_by_task)
      setup_ += fmt::format("peconst r1, {}\n lsl r1, r1, 4\n setcfg zero, INPUT_QUEUES + 2, r1\n",
                            first.constant() + 2) +
                (is_wse3_ ? "bind.data 2, absorb\n" : "bind.data 6, absorb\n bind.data 7, absorb\n");
    for (std::uint32_t task = 33; task < 39; ++task)
      setup_ += fmt::format("bind.local {}, transfer_done\n", task);
    code += fmt::format(R"(__setup:
            peconst r10, 0
            move r1, {}
        1:  mul r10, r10, 69069
            and r2, r10, 0x3fff3fff
            sw r1, {} - 4, r2
            sub r1, r1, 4
            jne r1, 0, 1b
            move r1, 1
            setcfg zero, TIMESTAMP_CONTROL, r1
            bind.control 40, absorb
            bind.local 41, tally
            bind.local 42, rival42
            bind.local 43, rival43
            {})",
                        area_size, area, setup_);
    return program(code, data_ + fmt::format("mem1d command, out, 1\n .org {}", countdown));
  }

  std::mt19937 random_;
  bool is_wse3_;
  Layout layout_;
  std::vector<std::vector<Flow>> phases_;
  std::uint32_t flows_ = 0;
  std::string data_;
  std::string setup_;
  int descriptors_ = 0;
};

}  // namespace

std::shared_ptr<const Image> generate_lattice(std::uint32_t seed) { return LatticeWriter(seed).write(); }

}  // namespace tilevm::wse::testing::random_wafer
