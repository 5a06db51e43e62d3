#include "formats/perf/rows/sample_classes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracebraid::perf {
namespace {

TypePtr branch_type() {
  return std::make_shared<const Type>(
      Type{.kind = Kind::structure, .members = {{"from", address_type()}, {"to", address_type()}}});
}

void add_context(const Attribute& attribute, EventClass& type) {
  const TypePtr id = plain_type(Kind::signed_integer);
  if (attribute.samples(Sampled::cpu)) {
    type.fields.push_back({"cpu", id, Scope::stream});
  }
  if (attribute.samples(Sampled::tid)) {
    type.fields.insert(type.fields.end(), {{"pid", id, Scope::event},
                                           {"tid", id, Scope::event},
                                           {"comm", plain_type(Kind::text), Scope::event}});
  }
}

SampleClass make_class(const Attribute& attribute, const Tracepoint* tracepoint) {
  const bool is_tracepoint = attribute.type == Attribute::tracepoint_type;
  const std::string own_name = attribute.name.substr(attribute.name.find(':') + 1);
  SampleClass result{.type = {tracepoint != nullptr ? tracepoint->name()
                              : is_tracepoint       ? own_name
                                                    : "sample"},
                     .tracepoint = attribute.samples(Sampled::raw) ? tracepoint : nullptr};
  std::vector<Field>& fields = result.type.fields;
  add_context(attribute, result.type);
  if (result.tracepoint != nullptr) {
    fields.insert(fields.end(), tracepoint->fields().begin(), tracepoint->fields().end());
  }

  const TypePtr text = plain_type(Kind::text);
  const TypePtr number = plain_type(Kind::unsigned_integer);
  using Part = SampleClass::Part;
  const auto add = [&](bool is_there, Part part, const std::string& name, TypePtr type) {
    // A tracepoint's own field keeps its name.
    if (is_there) {
      fields.push_back({result.type.find(name) ? "sample_" + name : name, std::move(type)});
      result.parts.push_back(part);
    }
  };
  const bool has_ip = attribute.samples(Sampled::ip);
  const bool has_chain = attribute.samples(Sampled::callchain);
  add(true, Part::event, "event", text);
  add(has_ip, Part::ip, "ip", address_type());
  add(true, Part::period, "period", number);
  add(has_ip && !is_tracepoint, Part::image, "image", text);
  add(has_chain || (has_ip && !is_tracepoint), Part::stack, "stack", array_of(text));
  add(attribute.samples(Sampled::address), Part::address, "address", address_type());
  add(attribute.samples(Sampled::weight) || attribute.samples(Sampled::weight_struct), Part::weight,
      "weight", number);
  add(attribute.samples(Sampled::data_source), Part::data_source, "data_source", address_type());
  add(attribute.samples(Sampled::read), Part::counts, "counts", array_of(number));
  add(attribute.samples(Sampled::branches), Part::branches, "branches", array_of(branch_type()));
  add(attribute.samples(Sampled::raw) && result.tracepoint == nullptr, Part::raw, "raw",
      plain_type(Kind::blob));
  return result;
}

}  // namespace

SampleClasses::SampleClasses(const Recording& recording, const Symbols& symbols,
                             Diagnostics& diagnostics)
    : kernel_{.is_big_endian = recording.header.is_big_endian,
              .long_size = recording.header.tracing.long_size,
              .symbols = symbols.kallsyms()} {
  kernel_.add_strings(recording.header.tracing.printk_formats);
  for (const std::string& format : recording.header.tracing.formats) {
    if (std::optional<Tracepoint> tracepoint = Tracepoint::parse(format, kernel_)) {
      tracepoints_.emplace(tracepoint->id(), std::move(*tracepoint));
    }
  }
  for (const Attribute& attribute : recording.header.attributes.all()) {
    const bool is_tracepoint = attribute.type == Attribute::tracepoint_type;
    const auto found = is_tracepoint ? tracepoints_.find(attribute.config) : tracepoints_.end();
    classes_.push_back(
        make_class(attribute, found == tracepoints_.end() ? nullptr : &found->second));
    if (is_tracepoint && found == tracepoints_.end() && recording.samples[attribute.index] != 0) {
      diagnostics.report(
          {.code = "perf.undescribed_tracepoint",
           .file = recording.ranges.front().file.name(),
           .cause =
               fmt::format("the fields of {} are not described, so they are shown as raw bytes",
                           attribute.name),
           .advice = "Record where tracefs is mounted, and let perf finish the file"});
    }
  }
}

}  // namespace tracebraid::perf
