#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "model/source.hpp"
#include "tracebraid/error.hpp"

// What the metadata of a trace declares, in the terms of CTF 2. The TSDL of CTF 1.8 maps onto the
// same model, so all later stages serve both.

namespace tracebraid::ctf {

/// The structures of a stream, in decoding order.
enum class Root : std::uint8_t {
  packet_header,
  packet_context,
  event_header,
  common_context,
  specific_context,
  payload,
};
inline constexpr std::size_t root_count = 6;

/// What a field means to the reader.
enum class Role : std::uint8_t {
  magic,
  uuid,
  stream_class_id,
  stream_id,
  total_length,
  content_length,
  begin_time,
  end_time,
  discarded_events,
  sequence_number,
  event_class_id,
  event_time,
};
inline constexpr std::size_t role_count = 12;

enum class Shape : std::uint8_t {
  integer,
  boolean,
  real,
  varint,
  terminated_text,
  sized_text,
  blob,
  structure,
  array,
  variant,
  optional,
};

enum class ByteOrder : std::uint8_t { of_trace, little, big };
enum class Encoding : std::uint8_t { utf8, utf16le, utf16be, utf32le, utf32be };

using Uuid = std::array<std::uint8_t, 16>;

/// Names the earlier field that holds a length or a selector.
struct Location {
  std::optional<Root> origin;   ///< Without one, the path starts in an enclosing structure.
  bool in_environment = false;  ///< TSDL: the path is a key of `env`.
  /// TSDL binds a name where it is written: this is the `serial` of the path's first member.
  std::uint32_t anchor = 0;
  std::vector<std::optional<std::string>> path;  ///< A null step leads to the parent.
};

struct IntegerRange {
  Int128 first = 0;
  Int128 last = 0;
};

struct FieldClass;
using FieldClassPtr = std::shared_ptr<const FieldClass>;

/// A member of a structure, or an arm of a variant.
struct MemberClass {
  std::string name;  ///< As declared, and as locations spell it.
  std::string shown_name;
  FieldClassPtr type;
  std::uint32_t serial = 0;
  std::vector<IntegerRange> ranges;  ///< CTF 2: the selector values that choose this arm.
};

struct FieldClass {
  Shape shape = Shape::integer;
  std::uint32_t place = 0;  ///< The line or the fragment that declares it.
  std::uint64_t alignment = 1;

  unsigned bits = 64;
  bool is_signed = false;
  ByteOrder byte_order = ByteOrder::of_trace;
  bool reversed_bits = false;
  unsigned base = 10;
  std::vector<Label> labels;
  bool labels_are_bits = false;
  std::vector<Role> roles;    ///< CTF 2. In TSDL, roles follow from names.
  std::string clock;          ///< TSDL: the clock that it is mapped to.
  bool is_character = false;  ///< TSDL: an array of these is text.

  Encoding encoding = Encoding::utf8;
  std::uint64_t length = 0;          ///< Where there is no `location`.
  std::optional<Location> location;  ///< Of the length or the selector.
  std::vector<IntegerRange> ranges;  ///< The selector values that enable an optional.
  std::vector<MemberClass> members;
  FieldClassPtr element;

  // Derived by `finish`.
  TypePtr shown;
  unsigned depth = 1;
  std::uint64_t least_bits = 0;
  bool whole_bytes = true;  ///< Begun on a byte boundary, it ends on one.

  [[nodiscard]] bool is_integer() const {
    return shape == Shape::integer || shape == Shape::varint;
  }
  [[nodiscard]] bool is_fixed_scalar() const { return shape <= Shape::real; }
};

/// Checks what both versions demand of a class, and fills in its derived members.
[[nodiscard]] FieldClassPtr finish(FieldClass type);

/// The label for `range`, which must fit the integer class `type`.
[[nodiscard]] Label make_label(std::string name, IntegerRange range, const FieldClass& type,
                               std::uint32_t place);

struct EventRecordClass {
  std::string name;
  std::uint32_t place = 0;
  std::optional<std::int64_t> log_level;
  FieldClassPtr context;
  FieldClassPtr payload;
};

struct DataStreamClass {
  std::uint32_t place = 0;
  std::string clock;  ///< CTF 2. In TSDL, the fields name it.
  FieldClassPtr packet_context;
  FieldClassPtr event_header;
  FieldClassPtr event_context;
  std::map<std::uint64_t, EventRecordClass> events;
  std::set<std::uint64_t> disputed_ids;  ///< Of events that were left out for sharing one.
};

/// A field of the events that holds their time, in place of any that the metadata declares.
struct TimeField {
  std::vector<std::string> path;  ///< Names as they are shown, through nested structures.
  std::uint64_t frequency = Clock().frequency;
  bool is_inferred = false;  ///< From the tracer, and not named by the user.
};

class MetadataError;

struct Metadata {
  unsigned major = 1;
  ByteOrder byte_order = ByteOrder::little;
  std::optional<Uuid> uuid;  ///< What the packets repeat.
  std::string identity;      ///< The same in every folder of a rotated trace. May be empty.
  Trace trace;
  std::map<std::string, Clock> clocks;
  FieldClassPtr packet_header;
  std::map<std::uint64_t, DataStreamClass> streams;
  std::optional<TimeField> time_field;

  /// Flaws that the parser went past.
  struct Remark {
    Severity severity;
    std::string code;
    std::uint32_t place;
    std::string cause;
    std::string advice;
  };
  std::vector<Remark> remarks;

  [[nodiscard]] bool is_tsdl() const { return major == 1; }
  [[nodiscard]] bool has_events() const;

  /// Of two events with one id, neither is kept: nothing tells which of them the data means.
  void add_event(DataStreamClass& stream, std::uint64_t id, EventRecordClass event);
  /// A flaw that changes the meaning of nothing.
  void forgive(std::uint32_t place, std::string cause);
  void forgive_repeat(std::uint32_t place);
  /// A declaration that cannot be used.
  void leave_out(const MetadataError& error);
  /// Throws what was wrong with the first declaration that was left out, if any was.
  void refuse_if_any_is_left_out() const;
};

/// The metadata is wrong at `place`, a line or a fragment; 0 if no single place is at fault.
class MetadataError : public Error {
public:
  MetadataError(std::uint32_t where, const std::string& cause, bool cut_short = false)
      : Error(cause), place(where), is_cut_short(cut_short) {}

  std::uint32_t place;
  bool is_cut_short;  ///< The text ends too soon, and what came before may be of use.
};

[[nodiscard]] std::string uuid_text(const Uuid& uuid);

}  // namespace tracebraid::ctf
