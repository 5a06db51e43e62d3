#include "formats/ftrace/dat/record_types.hpp"

#include <limits>

#include "base/digits.hpp"
#include "formats/ftrace/cursor.hpp"
#include "formats/ftrace/dat/printk.hpp"
#include "formats/ftrace/names.hpp"
#include "reader/field_names.hpp"

namespace tracebraid::ftrace {
namespace {

constexpr std::size_t context_fields = 2;

}  // namespace

RecordTypes::RecordTypes(const DatHeader& header) : kernel_(header.kernel) {
  for (const std::string_view format : header.formats) {
    Cursor in{format.substr(std::min(format.find("\nID: "), format.size()))};
    if (std::uint64_t id = 0; in.take("\nID: ") && in.take_decimal(id) &&
                              id <= std::numeric_limits<std::uint16_t>::max()) {
      by_id_.resize(std::max<std::size_t>(by_id_.size(), id + 1));
      by_id_[id] = &types_.emplace_back();
      types_.back().format = format;
    }
  }
}

void RecordTypes::parse(RecordType& type) const {
  type.tracepoint = Tracepoint::parse(type.format, kernel_);
  if (type.tracepoint) {
    const std::string& name = type.tracepoint->name();
    type.message = name == own_name::print ? Message::marker
                   : name == "bputs"       ? Message::constant
                   : name == "bprint"      ? Message::formatted
                                           : Message::none;
    type.event_class.name = name;
    std::vector<Field>& fields = type.event_class.fields;
    fields = {{field_name::cpu, plain_type(Kind::unsigned_integer), Scope::event},
              {field_name::tid, plain_type(Kind::signed_integer), Scope::event}};
    if (type.message > Message::marker) {
      fields.push_back({own_name::ip, plain_type(Kind::text)});
      fields.push_back({own_name::buf, plain_type(Kind::text)});
    } else {
      fields.insert(fields.end(), type.tracepoint->fields().begin(),
                    type.tracepoint->fields().end());
    }
  }
  type.is_parsed.store(true, std::memory_order_release);
}

void RecordTypes::add_row(Bytes record, std::uint32_t cpu, std::uint32_t stream, RowTime time,
                          bool values, Batch& batch) const {
  const RecordType& type = *type_of(record);
  Slot* slots = batch.add(type.event_class, stream, time.clock, time.reading, time.error);
  if (!values) {
    return;
  }
  slots[0] = cpu;
  slots[1] = sign_extend(load<std::uint32_t>(&record[4], kernel_.is_big_endian), 32);
  if (type.message > Message::marker) {
    read_message(type, record, batch);
  } else {
    type.tracepoint->read(record, batch, batch.rows.back().first_slot + context_fields);
  }
}

/// Both kinds have two longs after the common fields: the caller, and the address of a string.
void RecordTypes::read_message(const RecordType& type, Bytes record, Batch& batch) const {
  const auto long_at = [&](std::size_t index) -> std::uint64_t {
    const std::size_t offset = common_size + index * kernel_.long_size;
    return offset + kernel_.long_size > record.size() ? 0
           : kernel_.long_size == 8 ? load<std::uint64_t>(&record[offset], kernel_.is_big_endian)
                                    : load<std::uint32_t>(&record[offset], kernel_.is_big_endian);
  };
  TextBuffer& out = batch.bytes;
  const std::size_t caller = out.size();
  append_symbol(out, long_at(0), kernel_);
  const std::size_t text = out.size();
  if (const auto format = kernel_.strings.find(long_at(1)); format != kernel_.strings.end()) {
    const std::size_t head = std::min(common_size + 2 * kernel_.long_size, record.size());
    append_printk(
        out, format->second,
        type.message == Message::formatted ? std::optional(record.subspan(head)) : std::nullopt,
        kernel_);
    out.truncate(out.size() - (out.size() > text && out.back() == '\n' ? 1 : 0));
  } else {
    append_in_base(out << "unknown format at 0x", long_at(1), 4);
  }
  Slot* slots = &batch.slots[batch.rows.back().first_slot + context_fields];
  slots[0] = pack(caller, text - caller);
  slots[1] = pack(text, out.size() - text);
}

std::string_view RecordTypes::marker_of(Bytes record) const {
  const std::size_t start = common_size + kernel_.long_size;
  return type_of(record)->message == Message::marker && record.size() > start
             ? as_text(record.subspan(start))
             : std::string_view();
}

}  // namespace tracebraid::ftrace
