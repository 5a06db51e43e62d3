#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "tracepoints/tracepoint.hpp"

extern "C" {
#include <event-parse.h>
}

namespace tracebraid {
namespace {

/// In bytes. Records lie in the kernel's pages, and perf's have a size of 16 bits.
constexpr int longest_record = 1 << 16;
/// In bytes, before "print fmt". The kernel's longest have under 10,000.
constexpr std::size_t longest_format = 1 << 16;

bool is_integer_size(unsigned size) { return size <= 8 && std::has_single_bit(size); }

/// The kernel prints these with %ps. The "ip" of a marker is always the same, and stays a number.
bool holds_function(std::string_view event, std::string_view field) {
  constexpr std::string_view names[] = {"function", "func", "caller", "call_site", "parent_ip"};
  return std::ranges::count(names, field) != 0 || (field == "ip" && event == "function");
}

/// libtraceevent 1.7 crashes where a bracket is not closed on its line, so it gets only printable
/// text in which brackets and quotes are.
bool is_safe_to_parse(const std::string& layout) {
  static const RE2 closed(R"(([^[:^print:]\["']|[\t\n]|"\w*"|\[[^[:^print:]\]"']*\])*)",
                          RE2::Latin1);
  return RE2::FullMatch(layout, closed);
}

}  // namespace

class TracepointParser {
public:
  TracepointParser(const tep_event& event, const TracedKernel& kernel) : kernel_(kernel) {
    result_.kernel_ = &kernel;
    result_.id_ = static_cast<std::uint32_t>(event.id);
    result_.name_ = event.name;
    for (const tep_format_field* field = event.format.fields; field != nullptr;
         field = field->next) {
      if (field->offset >= 0 && field->offset < longest_record && field->size >= 0 &&
          field->size < longest_record) {
        const Place place = place_of(*field);
        result_.places_.push_back(place);
        result_.fields_.push_back({field->name, type_of(*field, place)});
      }
    }
  }

  Tracepoint take() { return std::move(result_); }

private:
  using Place = Tracepoint::Place;
  using Value = Place::Value;

  static Place::Extent extent_of(const tep_format_field& field) {
    if ((field.flags & TEP_FIELD_IS_DYNAMIC) != 0 && field.size == 4) {
      return (field.flags & TEP_FIELD_IS_RELATIVE) != 0 ? Place::Extent::relative
                                                        : Place::Extent::absolute;
    }
    return field.size == 0 ? Place::Extent::rest : Place::Extent::fixed;
  }

  [[nodiscard]] Place place_of(const tep_format_field& field) const {
    Place place{.offset = static_cast<std::uint32_t>(field.offset),
                .size = static_cast<std::uint32_t>(field.size),
                .is_signed = (field.flags & TEP_FIELD_IS_SIGNED) != 0,
                .extent = extent_of(field)};
    const std::string_view type = field.type;
    const bool is_pointer = (field.flags & TEP_FIELD_IS_POINTER) != 0;
    const bool has_chars = type.find("char") != std::string_view::npos &&
                           type.find("unsigned") == std::string_view::npos;
    if ((field.flags & TEP_FIELD_IS_ARRAY) != 0 || place.extent != Place::Extent::fixed) {
      place.item_size = field.elementsize;
      place.value = has_chars && !is_pointer                                  ? Value::text
                    : place.item_size > 1 && is_integer_size(place.item_size) ? Value::integers
                                                                              : Value::blob;
      return place;
    }
    place.item_size = place.size;
    const bool is_word = place.size == kernel_.long_size;
    if (!is_integer_size(place.size)) {
      place.value = Value::blob;
    } else if (is_word && kernel_.symbols && holds_function(result_.name_, field.name)) {
      place.value = Value::function;
    } else if (is_pointer && has_chars && !kernel_.strings.empty()) {
      place.value = Value::string_pointer;
    }
    return place;
  }

  [[nodiscard]] TypePtr type_of(const tep_format_field& field, const Place& place) const {
    const std::string_view name = field.name;
    const bool is_address = (field.flags & TEP_FIELD_IS_POINTER) != 0 ||
                            (place.item_size == kernel_.long_size &&
                             (name == "ip" || holds_function(result_.name_, name)));
    TypePtr integer = place.is_signed ? plain_type(Kind::signed_integer)
                      : is_address    ? address_type()
                                      : plain_type(Kind::unsigned_integer);
    switch (place.value) {
      case Value::integer: return integer;
      case Value::integers: return array_of(integer);
      case Value::blob: return plain_type(Kind::blob);
      default: return plain_type(Kind::text);
    }
  }

  const TracedKernel& kernel_;
  Tracepoint result_;
};

std::optional<Tracepoint> Tracepoint::parse(std::string_view format, const TracedKernel& kernel) {
  // How the kernel would print the event is of no use here, and the library fails on many of those.
  std::string layout(format.substr(0, format.find("print fmt:")));
  if (layout.size() > longest_format || !is_safe_to_parse(layout)) {
    return std::nullopt;
  }
  layout += "print fmt: \"\"\n";

  // The library's tokenizer keeps its place in globals.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  tep_set_loglevel(TEP_LOG_NONE);
  const std::unique_ptr<tep_handle, decltype(&tep_free)> library(tep_alloc(), &tep_free);
  tep_set_long_size(library.get(), static_cast<int>(kernel.long_size));
  tep_event* event = nullptr;
  if (tep_parse_format(library.get(), &event, layout.data(), layout.size(), "") != 0) {
    return std::nullopt;
  }
  return TracepointParser(*event, kernel).take();
}

}  // namespace tracebraid
