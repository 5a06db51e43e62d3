#include "formats/ctf/decode/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/ctf/limits.hpp"
#include "formats/ctf/metadata/time_field.hpp"
#include "formats/ctf/metadata/tsdl_types.hpp"

namespace tracebraid::ctf {
namespace {

/// Where each role may be, and the name that gives it to a field in TSDL. In the order of Role.
constexpr struct {
  Root root;
  std::string_view name;
} role_homes[role_count] = {
    {Root::packet_header, "magic"},
    {Root::packet_header, "uuid"},
    {Root::packet_header, "stream_id"},
    {Root::packet_header, "stream_instance_id"},
    {Root::packet_context, "packet_size"},
    {Root::packet_context, "content_size"},
    {Root::packet_context, "timestamp_begin"},
    {Root::packet_context, "timestamp_end"},
    {Root::packet_context, "events_discarded"},
    {Root::packet_context, "packet_seq_num"},
    {Root::event_header, "id"},
    {Root::event_header, "timestamp"},
};

bool suits_role(const FieldClass& type, Role role) {
  if (role != Role::uuid) {
    return type.is_integer() && (role != Role::magic || type.bits == 32);
  }
  const bool holds_bytes = type.shape == Shape::blob || type.shape == Shape::sized_text ||
                           (type.shape == Shape::array && type.element->shape == Shape::integer &&
                            type.element->bits == 8 && type.element->alignment == 8);
  return holds_bytes && !type.location && type.length == Uuid().size();
}

bool is_time_role(Role role) {
  return role == Role::begin_time || role == Role::end_time || role == Role::event_time;
}

std::string location_text(const Location& location) {
  std::vector<std::string> steps;
  for (const auto& step : location.path) {
    steps.push_back(step.value_or("(parent)"));
  }
  return join(steps, ".");
}

class LayoutBuilder {
public:
  explicit LayoutBuilder(const Metadata& metadata) : metadata_(metadata) {}

  TraceLayout build() {
    widths_ = &layout_.widths;
    layout_.packet_header = root(Root::packet_header, metadata_.packet_header);
    for (const auto& [id, stream] : metadata_.streams) {
      if (metadata_.is_tsdl() && metadata_.streams.size() > 1 &&
          layout_.widths[Role::stream_class_id] == 0) {
        throw MetadataError(stream.place,
                            "there are several streams, but no packet header field has their id");
      }
      lay_out_stream(stream, layout_.streams[id]);
    }
    return std::move(layout_);
  }

private:
  void lay_out_stream(const DataStreamClass& stream, StreamLayout& layout) {
    layout.widths = layout_.widths;
    widths_ = &layout.widths;
    clock_ = stream.clock;
    const std::optional<TimeField>& time_field = metadata_.time_field;
    layout.has_time_field = time_field && has_time_field(stream, *time_field);
    time_field_ = layout.has_time_field ? &*time_field : nullptr;
    layout.packet_context = root(Root::packet_context, stream.packet_context);
    layout.event_header = root(Root::event_header, stream.event_header);
    const std::uint64_t before_context = fields_;
    layout.event_context = root(Root::common_context, stream.event_context);
    // Every event class repeats the contexts.
    const std::uint64_t shared_fields =
        fields_ - before_context +
        (stream.packet_context ? stream.packet_context->members.size() : 0);
    layout.clock = time_field_ != nullptr ? Clock{.name = time_field_->path.back(),
                                                  .frequency = time_field_->frequency}
                                          : stream_clock(stream, layout.widths);
    for (const auto& [id, event] : stream.events) {
      if (metadata_.is_tsdl() && stream.events.size() > 1 &&
          layout.widths[Role::event_class_id] == 0) {
        throw MetadataError(event.place,
                            "a stream has several events, but no event header field has their id");
      }
      count(shared_fields + 1, event.place);
      EventLayout& laid_out = layout.events[id];
      laid_out.context = root(Root::specific_context, event.context);
      laid_out.payload = root(Root::payload, event.payload);
    }
  }

  [[nodiscard]] std::optional<Clock> stream_clock(const DataStreamClass& stream,
                                                  const RoleWidths& widths) const {
    const auto& clocks = metadata_.clocks;
    const bool has_times =
        widths[Role::begin_time] + widths[Role::end_time] + widths[Role::event_time] != 0;
    if (!clock_.empty() && !clocks.contains(clock_)) {
      throw MetadataError(stream.place, fmt::format("the clock \"{}\" is not declared", clock_));
    }
    if (!has_times) {
      return std::nullopt;
    }
    if (!clock_.empty()) {
      return clocks.at(clock_);
    }
    if (!metadata_.is_tsdl() || clocks.size() > 1) {
      throw MetadataError(stream.place, "the stream has timestamps, but does not name their clock");
    }
    return clocks.empty() ? Clock{.name = "default"} : clocks.begin()->second;
  }

  void count(std::uint64_t fields, std::uint32_t place) {
    fields_ += fields;
    if (fields_ > max_declared_fields) {
      throw MetadataError(place, fmt::format("with its aliases written out, the metadata declares "
                                             "more than {} fields",
                                             max_declared_fields));
    }
  }

  RootNode root(Root which, const FieldClassPtr& type) {
    root_ = which;
    std::fill(roots_.begin() + static_cast<std::ptrdiff_t>(which), roots_.end(), nullptr);
    if (!type) {
      return nullptr;
    }
    auto node = std::make_unique<FieldNode>(FieldNode{.type = type.get()});
    roots_[static_cast<std::size_t>(which)] = node.get();
    expand(*node);
    if (time_field_ != nullptr && which >= Root::event_header) {
      mark_time_field(*node, time_field_->path);
    }
    return node;
  }

  void mark_time_field(FieldNode& node, std::span<const std::string> path) {
    if (path.empty() && node.type->is_integer()) {
      node.roles.push_back(Role::event_time);
      node.is_time_field = true;
      widths_->widen(Role::event_time, node.type->bits);
    } else if (!path.empty() && node.type->shape == Shape::structure) {
      for (FieldNode& member : node.children) {
        if (member.member->shown_name == path[0]) {
          mark_time_field(member, path.subspan(1));
        }
      }
    }
  }

  void expand(FieldNode& node) {
    const FieldClass& type = *node.type;
    count(1, type.place);
    assign_roles(node);
    node.length = type.length;
    if (type.location) {
      connect(node, *type.location);
    } else if (type.shape == Shape::variant) {
      throw MetadataError(type.place, "a variant that is used needs a tag");
    }
    const bool is_structure = type.shape == Shape::structure;
    if (is_structure) {
      open_structures_.push_back(&node);
    }
    node.children.reserve(type.element ? 1 : type.members.size());  // Nodes must not move.
    for (const MemberClass& member : type.members) {
      node.children.push_back({.type = member.type.get(), .member = &member});
      expand(node.children.back());
    }
    if (type.element) {
      node.children.push_back({.type = type.element.get()});
      expand(node.children.back());
    }
    if (is_structure) {
      open_structures_.pop_back();
    }
    node.is_complete = true;
  }

  [[nodiscard]] std::vector<Role> roles_by_name(const FieldNode& node) const {
    if (node.member == nullptr || (root_ != Root::event_header && open_structures_.size() != 1)) {
      return {};
    }
    for (std::size_t index = 0; index < role_count; ++index) {
      const auto role = static_cast<Role>(index);
      const bool is_named = role_homes[index].name == node.member->shown_name ||
                            (role == Role::event_time && !node.type->clock.empty());
      if (role_homes[index].root == root_ && is_named && suits_role(*node.type, role)) {
        return {role};
      }
    }
    return {};
  }

  void assign_roles(FieldNode& node) {
    const FieldClass& type = *node.type;
    if (root_ > Root::event_header) {
      return;
    }
    node.roles = metadata_.is_tsdl() ? roles_by_name(node) : type.roles;
    if (time_field_ != nullptr) {
      std::erase_if(node.roles, is_time_role);
    }
    for (Role& role : node.roles) {
      if (role == Role::event_time && root_ == Root::packet_context) {
        role = Role::begin_time;
      }
      if (role_homes[static_cast<std::size_t>(role)].root != root_ || !suits_role(type, role)) {
        throw MetadataError(type.place, "a role does not suit its field or the field's place");
      }
      widths_->widen(role, type.bits);
      if (is_time_role(role) && !type.clock.empty()) {
        if (!clock_.empty() && clock_ != type.clock) {
          throw MetadataError(type.place, fmt::format("one stream has timestamps of two clocks, "
                                                      "\"{}\" and \"{}\"",
                                                      clock_, type.clock));
        }
        clock_ = type.clock;
      }
    }
  }

  /// The child that `name` means among those laid out so far.
  [[nodiscard]] FieldNode* child(FieldNode& parent, const std::string& name) const {
    const auto& members = parent.type->members;
    const MemberClass* member = find_tsdl_member(*parent.type, name);
    const auto index = member == nullptr ? members.size() : member - members.data();
    return index < parent.children.size() ? &parent.children[index] : nullptr;
  }

  /// Adds the fields that `path` leads to: several, if it passes through the arms of a variant.
  void follow(FieldNode& node, std::span<const std::optional<std::string>> path,
              std::vector<FieldNode*>& found) const {
    const Shape shape = node.type->shape;
    if (shape < Shape::structure) {
      if (path.empty()) {
        found.push_back(&node);
      }
      return;
    }
    if (shape == Shape::structure || (shape == Shape::variant && metadata_.is_tsdl())) {
      if (FieldNode* next = path.empty() || !path[0] ? nullptr : child(node, *path[0])) {
        follow(*next, path.subspan(1), found);
        return;
      }
    }
    if (shape == Shape::structure || (shape == Shape::array && node.is_complete)) {
      return;
    }
    for (FieldNode& inner : node.children) {
      if (node.is_complete || !inner.is_complete) {
        follow(inner, path, found);
      }
    }
  }

  /// TSDL looks outwards for a name, and as a last resort in the earlier roots.
  void search_outwards(const Location& location, std::vector<FieldNode*>& found) const {
    for (auto open = open_structures_.rbegin(); open != open_structures_.rend(); ++open) {
      const auto binds = [&](const FieldNode& node) {
        return node.member->serial == location.anchor;
      };
      if (found.empty() &&
          (location.anchor == 0 || std::ranges::any_of((*open)->children, binds))) {
        follow(**open, location.path, found);
      }
    }
    for (auto earlier = roots_.rbegin(); earlier != roots_.rend(); ++earlier) {
      if (found.empty() && location.anchor == 0 && *earlier != nullptr) {
        follow(**earlier, location.path, found);
      }
    }
  }

  [[nodiscard]] std::vector<FieldNode*> locate(const Location& location) const {
    std::vector<FieldNode*> found;
    if (metadata_.is_tsdl() && !location.origin) {
      search_outwards(location, found);
      return found;
    }
    std::vector<std::optional<std::string>> path;
    std::size_t levels_up = 0;
    for (const auto& step : location.path) {
      if (step) {
        path.push_back(step);
      } else if (path.empty()) {
        ++levels_up;
      } else {
        path.pop_back();
      }
    }
    FieldNode* start = nullptr;
    if (location.origin && levels_up == 0) {
      start = roots_[static_cast<std::size_t>(*location.origin)];
    } else if (!location.origin && levels_up < open_structures_.size()) {
      start = open_structures_[open_structures_.size() - 1 - levels_up];
    }
    if (start != nullptr) {
      follow(*start, path, found);
    }
    return found;
  }

  void connect(FieldNode& node, const Location& location) {
    const FieldClass& type = *node.type;
    const bool selects = type.shape == Shape::variant || type.shape == Shape::optional;
    const auto fail = [&](std::string_view flaw) {
      throw MetadataError(type.place,
                          fmt::format("the {} \"{}\" {}", selects ? "selector" : "length",
                                      location_text(location), flaw));
    };
    if (location.in_environment) {
      const auto length = parse_unsigned(metadata_.trace.setting(*location.path[0]));
      if (!length || selects) {
        fail("is no length in \"env\"");
      }
      node.length = length.value_or(0);
      return;
    }
    const std::vector<FieldNode*> targets = locate(location);
    if (targets.empty()) {
      fail("does not name an earlier integer field");
    }
    for (const FieldNode* target : targets) {
      const bool is_switch = type.shape == Shape::optional && target->type->shape == Shape::boolean;
      if (!target->type->is_integer() && !is_switch) {
        fail("is not an integer field");
      }
    }
    count(targets.size(), type.place);
    node.source = layout_.registers++;
    for (FieldNode* target : targets) {
      target->saved_in.push_back(node.source);
    }
    if (selects) {
      node.choices = choices(type, *targets[0]->type);
      count(node.choices.size() + (metadata_.is_tsdl() ? targets[0]->type->labels.size() : 0),
            type.place);
    }
  }

  [[nodiscard]] std::vector<Choice> choices(const FieldClass& type,
                                            const FieldClass& selector) const {
    std::vector<Choice> result;
    if (metadata_.is_tsdl()) {
      for (const auto& [label, arm] : arms_by_label(type, selector)) {
        result.push_back({label->first, label->last, arm});
      }
      return result;
    }
    if (selector.shape == Shape::boolean) {
      return {{1, 1, 0}};
    }
    const auto add = [&](const std::vector<IntegerRange>& ranges, std::uint32_t arm) {
      for (const IntegerRange range : ranges) {
        const Label label = make_label("selector-field-ranges", range,
                                       {.is_signed = selector.is_signed}, type.place);
        result.push_back({label.first, label.last, arm});
      }
    };
    add(type.ranges, 0);
    for (std::uint32_t arm = 0; arm < type.members.size(); ++arm) {
      add(type.members[arm].ranges, arm);
    }
    if (result.empty()) {
      throw MetadataError(type.place, "an integer selector needs \"selector-field-ranges\"");
    }
    return result;
  }

  const Metadata& metadata_;
  TraceLayout layout_;
  std::array<FieldNode*, root_count> roots_{};
  std::vector<FieldNode*> open_structures_;
  Root root_ = Root::packet_header;
  RoleWidths* widths_ = nullptr;
  std::string clock_;
  const TimeField* time_field_ = nullptr;  // Of the open stream.
  std::uint64_t fields_ = 0;
};

}  // namespace

TraceLayout lay_out(const Metadata& metadata) { return LayoutBuilder(metadata).build(); }

}  // namespace tracebraid::ctf
