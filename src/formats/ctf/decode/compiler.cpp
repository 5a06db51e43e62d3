#include <algorithm>

#include "formats/ctf/decode/program.hpp"

namespace tracebraid::ctf {
namespace {

/// The bit of its byte at which the next field would start, if it is the same for all events.
using Phase = std::optional<unsigned>;

// Keeps the offsets within a run far from overflowing.
constexpr std::uint64_t longest_run_bits = std::uint64_t{1} << 24U;
constexpr std::uint64_t longest_fixed_text = 4096;
constexpr std::uint64_t largest_small_id = 65535;

std::uint64_t round_up(std::uint64_t bits, std::uint64_t alignment) {
  return (bits + alignment - 1) & ~(alignment - 1);
}

/// Emits one routine.
class Emitter {
public:
  /// The first `reserved` slots are the caller's to hand out. A routine that nobody sees the values
  /// of (`!shown`) only saves registers and finds its end.
  Emitter(Code& code, ByteOrder order, Phase phase, std::uint32_t reserved, bool shown)
      : code_(code),
        trace_order_(order),
        entry_(here()),
        shown_(shown),
        phase_(phase),
        next_slot_(reserved),
        frame_size_(reserved) {}

  /// A root's members take the slots from `slot` on, and `slot` moves past them.
  void root(const FieldNode* node, std::uint32_t& slot) {
    if (node == nullptr) {
      return;
    }
    align(node->type->alignment);
    for (const FieldNode& member : node->children) {
      const bool shown = std::exchange(shown_, shown_ && member.is_shown());
      field(member, shown_ ? slot++ : 0);
      shown_ = shown;
    }
  }

  [[nodiscard]] Phase phase() const { return phase_; }

  Routine finish() {
    add({.op = Op::end});
    return {entry_, frame_size_};
  }

private:
  struct Run {
    std::uint32_t instruction;
    std::uint64_t alignment;
    Phase phase;
  };

  [[nodiscard]] std::uint32_t here() const {
    return static_cast<std::uint32_t>(code_.instructions.size());
  }

  std::uint32_t add(const Instruction& instruction) {
    code_.instructions.push_back(instruction);
    return here() - 1;
  }

  /// Adds an instruction that moves on by a distance that only the data tells.
  std::uint32_t add_variable(Instruction instruction, std::uint64_t alignment) {
    run_.reset();
    instruction.padding = static_cast<std::uint32_t>(alignment - 1);
    align_phase(alignment);
    return add(instruction);
  }

  std::uint32_t take_slots(std::size_t count) {
    const std::uint32_t first = next_slot_;
    next_slot_ += static_cast<std::uint32_t>(count);
    frame_size_ = std::max(frame_size_, next_slot_);
    return first;
  }

  void align_phase(std::uint64_t alignment) {
    if (alignment >= 8) {
      phase_ = 0;
    } else if (phase_) {
      phase_ = static_cast<unsigned>(round_up(*phase_, alignment) % 8);
    }
  }

  /// Makes room in a run, and returns the offset in it.
  std::uint64_t reserve(std::uint64_t alignment, std::uint64_t bits) {
    const bool extends_run = run_ &&
                             code_.instructions[run_->instruction].size < longest_run_bits &&
                             (alignment <= run_->alignment || (alignment <= 8 && run_->phase));
    align_phase(alignment);
    if (!extends_run) {
      run_ = {add({.op = Op::run, .padding = static_cast<std::uint32_t>(alignment - 1)}), alignment,
              phase_};
    }
    std::uint64_t& size = code_.instructions[run_->instruction].size;
    const unsigned lead = run_->phase.value_or(0);
    const std::uint64_t offset = round_up(lead + size, alignment) - lead;
    size = offset + bits;
    if (phase_) {
      phase_ = static_cast<unsigned>((*phase_ + bits) % 8);
    }
    return offset;
  }

  void align(std::uint64_t alignment) {
    if (alignment > 8 || (alignment > 1 && (!phase_ || *phase_ % alignment != 0))) {
      reserve(alignment, 0);
    }
  }

  Scalar scalar_of(const FieldClass& type) {
    const ByteOrder order = type.byte_order == ByteOrder::of_trace ? trace_order_ : type.byte_order;
    if (type.is_fixed_scalar()) {
      if (last_order_ && last_order_ != order && type.alignment < 8 && phase_ != 0U) {
        add_variable({.op = Op::byte_boundary}, type.alignment);
        phase_ = 0;
      }
      last_order_ = order;
    }
    return {type.shape, static_cast<std::uint8_t>(type.bits), type.is_signed,
            order == ByteOrder::big, type.reversed_bits};
  }

  bool add_load(Scalar scalar, std::uint64_t offset, std::uint32_t slot) {
    if (!scalar.is_plain() || !run_->phase || (*run_->phase + offset) % 8 != 0) {
      return false;
    }
    const std::uint64_t bit = *run_->phase + offset;
    code_.instructions[run_->instruction].loads.push_back(
        {.mask = low_bits(scalar.bits),
         .sign = scalar.sign_bit(),
         .byte = static_cast<std::uint32_t>(bit / 8),
         .target = slot});
    return true;
  }

  void number(const FieldNode& node, std::uint32_t slot) {
    const FieldClass& type = *node.type;
    const Scalar scalar = scalar_of(type);
    std::uint64_t offset = 0;
    if (type.shape == Shape::varint) {
      add_variable({.op = Op::varint, .scalar = scalar}, 8);
    } else {
      offset = reserve(type.alignment, type.bits);
    }
    if (shown_ && !add_load(scalar, offset, slot)) {
      add({.op = Op::value, .scalar = scalar, .target = slot, .size = offset});
    }
    for (const std::uint32_t target : node.saved_in) {
      add({.op = Op::save, .scalar = scalar, .target = target, .size = offset});
    }
    Scalar raw = scalar;
    raw.is_signed = false;
    for (const Role role : node.roles) {
      add({.op = role == Role::event_time ? Op::time : Op::save,
           .scalar = raw,
           .target = static_cast<std::uint32_t>(role),
           .size = offset});
    }
  }

  void uuid(const FieldNode& node) {
    const std::uint64_t offset = reserve(node.type->alignment, 128);
    const Scalar half{.bits = 64};
    add({.op = Op::save,
         .scalar = half,
         .target = static_cast<std::uint32_t>(Role::uuid),
         .size = offset});
    add({.op = Op::save, .scalar = half, .target = uuid_tail_register, .size = offset + 64});
  }

  void bytes(const FieldNode& node, std::uint32_t slot) {
    const FieldClass& type = *node.type;
    if (type.shape == Shape::sized_text && type.encoding == Encoding::utf8 &&
        node.source == no_register && node.length <= longest_fixed_text) {
      const std::uint64_t offset = reserve(type.alignment, 8 * node.length);
      code_.instructions[run_->instruction].texts.push_back(
          {static_cast<std::uint32_t>((run_->phase.value_or(0) + offset) / 8),
           static_cast<std::uint32_t>(node.length), slot});
      return;
    }
    const Op op = type.shape == Shape::blob         ? Op::blob
                  : type.shape == Shape::sized_text ? Op::sized_text
                                                    : Op::terminated_text;
    add_variable({.op = op,
                  .encoding = type.encoding,
                  .target = slot,
                  .source = node.source,
                  .size = node.length},
                 type.alignment);
  }

  void structure(const FieldNode& node, std::uint32_t slot) {
    align(node.type->alignment);
    std::uint32_t member_slot = shown_ ? take_slots(node.children.size()) : 0;
    link(slot, member_slot, node.children.size());
    for (const FieldNode& member : node.children) {
      field(member, member_slot++);
    }
  }

  void link(std::uint32_t slot, std::uint32_t first, std::size_t count) {
    if (shown_) {
      add({.op = Op::link,
           .target = slot,
           .first = first,
           .count = static_cast<std::uint32_t>(count)});
    }
  }

  void array(const FieldNode& node, std::uint32_t slot) {
    const FieldNode& element = node.children[0];
    const FieldClass& type = *element.type;
    Instruction instruction{.target = slot, .source = node.source, .size = node.length};
    const bool is_plain = type.is_fixed_scalar() && element.roles.empty();
    if (is_plain) {
      instruction.op = Op::scalars;
      instruction.scalar = scalar_of(type);
      instruction.stride = round_up(type.bits, type.alignment);
    } else {
      instruction.op = Op::array;
      instruction.stride = type.least_bits;
    }
    const std::uint32_t at = add_variable(instruction, node.type->alignment);
    phase_ = phase_ == 0U && type.whole_bytes ? phase_ : std::nullopt;
    if (!is_plain) {
      Emitter body(code_, trace_order_, phase_, 1, true);
      body.field(element, 0);
      const Routine routine = body.finish();
      code_.instructions[at].count = routine.frame_size;
      code_.instructions[at].next = here();
    }
  }

  /// A variant, or an optional, whose second arm is nothing.
  void selection(const FieldNode& node, std::uint32_t slot) {
    const bool is_optional = node.type->shape == Shape::optional;
    std::vector<Choice> choices = node.choices;
    if (is_optional) {
      choices.push_back({0, ~std::uint64_t{0}, 1});
    }
    const auto first_branch = static_cast<std::uint32_t>(code_.branches.size());
    code_.branches.resize(first_branch + choices.size());
    add_variable({.op = Op::select,
                  .source = node.source,
                  .first = first_branch,
                  .count = static_cast<std::uint32_t>(choices.size())},
                 1);
    const std::uint32_t value_slot = shown_ ? take_slots(1) : 0;
    const std::uint32_t shared_slots = next_slot_;
    const Phase phase_before = phase_;
    const std::optional<ByteOrder> order_before = last_order_;
    Phase phase_after;
    std::vector<std::uint32_t> entries;
    std::vector<std::uint32_t> exits;
    for (std::size_t arm = 0; arm < node.children.size() + (is_optional ? 1 : 0); ++arm) {
      phase_ = phase_before;
      last_order_ = order_before;
      next_slot_ = shared_slots;
      entries.push_back(here());
      link(slot, value_slot, is_optional ? 1 - arm : arm);
      if (arm < node.children.size()) {
        field(node.children[arm], value_slot);
      }
      exits.push_back(add_variable({.op = Op::jump}, 1));
      phase_after = arm == 0 || phase_after == phase_ ? phase_ : std::nullopt;
    }
    phase_ = phase_after;
    last_order_.reset();
    next_slot_ = frame_size_;
    for (const std::uint32_t exit : exits) {
      code_.instructions[exit].next = here();
    }
    for (std::size_t index = 0; index < choices.size(); ++index) {
      const Choice& choice = choices[index];
      code_.branches[first_branch + index] = {choice.first, choice.last - choice.first,
                                              entries[choice.arm]};
    }
  }

  void field(const FieldNode& node, std::uint32_t slot) {
    const Shape shape = node.type->shape;
    if (shape <= Shape::varint) {
      number(node, slot);
    } else if (!node.roles.empty()) {
      uuid(node);
    } else if (shape == Shape::structure) {
      structure(node, slot);
    } else if (shape == Shape::variant || shape == Shape::optional) {
      selection(node, slot);
    } else if (shape == Shape::array) {
      array(node, shown_ ? slot : take_slots(1));
    } else {
      bytes(node, shown_ ? slot : take_slots(1));
    }
  }

  Code& code_;
  ByteOrder trace_order_;
  std::uint32_t entry_;
  bool shown_;
  Phase phase_;
  std::optional<Run> run_;
  std::optional<ByteOrder> last_order_;
  std::uint32_t next_slot_;
  std::uint32_t frame_size_;
};

void add_shown_fields(EventClass& type, const FieldNode* root, Scope scope) {
  if (root == nullptr) {
    return;
  }
  type.empty_scopes[static_cast<std::size_t>(scope)] = root->children.empty();
  for (const FieldNode& node : root->children) {
    if (node.is_shown()) {
      type.fields.push_back({node.member->shown_name, node.type->shown, scope});
    }
  }
}

bool has_whole_byte_events(const StreamLayout& layout) {
  const auto is_whole = [](const RootNode& root) { return !root || root->type->whole_bytes; };
  return is_whole(layout.event_header) && is_whole(layout.event_context) &&
         std::ranges::all_of(layout.events, [&](const auto& entry) {
           return is_whole(entry.second.context) && is_whole(entry.second.payload);
         });
}

class TraceCompiler {
public:
  explicit TraceCompiler(const Metadata& metadata) : metadata_(metadata) {}

  TraceProgram compile() {
    const TraceLayout layout = lay_out(metadata_);
    program_.widths = layout.widths;
    program_.uuid = metadata_.uuid;
    program_.uuid_must_match = !metadata_.is_tsdl();
    program_.code.registers = layout.registers;
    Phase phase = 0;
    program_.packet_header = routine({layout.packet_header.get()}, phase, nullptr, 0);
    for (const auto& [id, stream] : layout.streams) {
      compile_stream(id, stream, phase);
    }
    return std::move(program_);
  }

private:
  /// `type` is null where nothing is shown. `phase` moves to the end of the routine.
  Routine routine(std::initializer_list<const FieldNode*> roots, Phase& phase,
                  const EventClass* type, std::size_t first_slot) {
    const std::size_t reserved = type != nullptr ? type->fields.size() : 0;
    Emitter emitter(program_.code, metadata_.byte_order, phase,
                    static_cast<std::uint32_t>(reserved), type != nullptr);
    auto slot = static_cast<std::uint32_t>(first_slot);
    for (const FieldNode* root : roots) {
      emitter.root(root, slot);
    }
    phase = emitter.phase();
    return emitter.finish();
  }

  void compile_stream(std::uint64_t id, const StreamLayout& layout, Phase phase) {
    StreamProgram& stream = program_.streams[id];
    stream.id = id;
    stream.widths = layout.widths;
    stream.clock = layout.clock;
    stream.has_time_field = layout.has_time_field;
    add_shown_fields(stream.packet_fields, layout.packet_context.get(), Scope::packet);
    stream.packet_context = routine({layout.packet_context.get()}, phase, &stream.packet_fields, 0);
    Phase after_header = phase == 0U && has_whole_byte_events(layout) ? phase : std::nullopt;
    stream.event_header = routine({layout.event_header.get()}, after_header, nullptr, 0);
    stream.usual_header = find_usual_header(program_.code, stream.event_header);
    for (const auto& [event_id, event] : layout.events) {
      const EventRecordClass& declared = metadata_.streams.at(id).events.at(event_id);
      EventProgram& compiled = stream.events[event_id];
      compiled.type = stream.packet_fields;
      compiled.type.name = declared.name;
      compiled.type.log_level = declared.log_level;
      add_shown_fields(compiled.type, layout.event_context.get(), Scope::stream);
      add_shown_fields(compiled.type, event.context.get(), Scope::event);
      add_shown_fields(compiled.type, event.payload.get(), Scope::payload);
      phase = after_header;
      compiled.body =
          routine({layout.event_context.get(), event.context.get(), event.payload.get()}, phase,
                  &compiled.type, stream.packet_fields.fields.size());
      if (event_id <= std::min<std::uint64_t>(largest_small_id, 256 * layout.events.size())) {
        stream.events_by_small_id.resize(event_id + 1);
        stream.events_by_small_id[event_id] = &compiled;
      }
    }
  }

  const Metadata& metadata_;
  TraceProgram program_;
};

}  // namespace

TraceProgram compile(const Metadata& metadata) { return TraceCompiler(metadata).compile(); }

}  // namespace tracebraid::ctf
