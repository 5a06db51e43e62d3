#include "formats/coresight/bare_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "hardware/capture/frames.hpp"
#include "hardware/protocol.hpp"

namespace tracebraid::coresight {
namespace {

/// One --trace-unit.
struct UnitOption {
  TraceUnit settings;
  std::string source;
  std::optional<Framing> framing;
  bool has_id = false;
};

[[noreturn]] void refuse_unit(std::string_view text, std::string_view cause) {
  throw UsageError(printable(fmt::format("--trace-unit {}: {}", text, cause)));
}

std::string listed(const std::vector<std::string_view>& names) {
  return join(std::vector<std::string>(names.begin(), names.end()), ", ");
}

const Protocol& protocol_of(std::string_view text, std::string_view type) {
  if (const Protocol* protocol = find_protocol(type)) {
    return *protocol;
  }
  std::vector<std::string_view> known;
  for (const Protocol& protocol : protocols()) {
    known.push_back(protocol.types.front());
  }
  refuse_unit(text, "it must start with a protocol: " + listed(known));
}

Framing parse_framing(std::string_view text, std::string_view value) {
  const std::vector<std::string_view> names = {"raw", "frames", "tpiu", "dstream"};
  const auto name = std::ranges::find(names, lower_case(value));
  if (name == names.end()) {
    refuse_unit(text, "the format must be one of " + listed(names));
  }
  return static_cast<Framing>(name - names.begin());
}

UnitOption parse_unit(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  UnitOption unit{.settings = {.type = lower_case(parts.front())}};
  const Protocol& protocol = protocol_of(text, unit.settings.type);
  std::optional<std::uint64_t> id;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const std::size_t equals = std::min(part.find('='), part.size());
    const std::string key = lower_case(trim(part.substr(0, equals)));
    const std::string_view value = trim(part.substr(std::min(equals + 1, part.size())));
    const std::optional<std::uint64_t> number = parse_unsigned(lower_case(value));
    if (key == "core") {
      unit.settings.core = value;
    } else if (key == "core_type") {
      unit.settings.core_type = lower_case(value);
    } else if (key == "source") {
      unit.source = value;
    } else if (key == "format") {
      unit.framing = parse_framing(text, value);
    } else if (key != "id" && std::ranges::count(protocol.registers, key) == 0) {
      refuse_unit(text, fmt::format("\"{}\" is none of id, core, core_type, format, source, {}",
                                    key, listed(protocol.registers)));
    } else if (!number || (key == "id" && *number >= 0x70)) {
      refuse_unit(text,
                  fmt::format("{} must be a number{}", key, key == "id" ? " below 0x70" : ""));
    } else if (key == "id") {
      id = number;
    } else {
      unit.settings.registers[key] = *number;
    }
  }
  if (id) {
    std::uint64_t& holder = unit.settings.registers[std::string(protocol.id_register)];
    holder = (holder & ~(low_bits(7) << protocol.id_shift)) | *id << protocol.id_shift;
  }
  unit.has_id = id.has_value();
  try {
    const UnitTraits traits = protocol.describe(unit.settings);
    unit.settings.name = fmt::format("{}_{:#x}", protocol.types.front(), traits.trace_id);
  } catch (const Error& error) {
    refuse_unit(text, error.what());
  }
  return unit;
}

}  // namespace

std::optional<Capture> describe_bare_buffer(const InputFile& file, std::string_view source_name,
                                            const Options& options) {
  // A buffer has no signature, but beside it there may be a Perfetto trace, which starts so.
  const bool may_be_meant = options.inputs.size() <= 1 || file.read(0, 1) != "\x0A";
  Capture capture{.path = file.name()};
  std::optional<Framing> framing;
  bool has_id = false;
  for (const std::string& text : options.trace_units) {
    UnitOption unit = parse_unit(text);
    if (unit.source.empty() ? !may_be_meant : unit.source != source_name) {
      continue;
    }
    if (framing && unit.framing && framing != unit.framing) {
      refuse_unit(text, "another unit of this buffer has another format");
    }
    framing = framing ? framing : unit.framing;
    has_id = has_id || unit.has_id;
    capture.units.push_back({.settings = std::move(unit.settings)});
  }
  if (capture.units.empty()) {
    return std::nullopt;
  }
  TraceBuffer buffer{.files = {file}};
  if (framing) {
    buffer.framing = *framing;
  } else if (has_id || capture.units.size() > 1) {
    buffer.framing = has_port_syncs(buffer) ? Framing::tpiu : Framing::frames;
  }
  capture.buffers.push_back(std::move(buffer));
  return capture;
}

std::optional<Capture> recognise_bare_buffer(const InputFile& file) {
  const std::string head = file.head();
  for (const Protocol& protocol : protocols()) {
    if (protocol.recognise != nullptr && protocol.recognise(as_bytes(head))) {
      const std::string type(protocol.types.front());
      Capture capture{.path = file.name()};
      capture.units.push_back({.settings = {.name = type, .type = type}});
      capture.buffers.push_back({.files = {file}});
      return capture;
    }
  }
  return std::nullopt;
}

}  // namespace tracebraid::coresight
