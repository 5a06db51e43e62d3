#include "hardware/rows/row_writer.hpp"

#include <map>
#include <mutex>

namespace tracebraid::coresight {
namespace {

Field trace_id_field() { return {"trace_id", plain_type(Kind::unsigned_integer), Scope::stream}; }

EventClass class_in_context(std::string name, std::vector<Field> fields) {
  const TypePtr number = optional_of(plain_type(Kind::unsigned_integer));
  fields.insert(fields.begin(), trace_id_field());
  fields.insert(fields.end(), {{"vmid", number},
                               {"context_id", optional_of(address_type())},
                               {"security", optional_of(plain_type(Kind::text))},
                               {"hyp", plain_type(Kind::boolean)}});
  return {std::move(name), std::move(fields)};
}

FlowClasses plain_flow_classes() {
  const TypePtr number = plain_type(Kind::unsigned_integer);
  const TypePtr text = plain_type(Kind::text);
  const TypePtr flag = plain_type(Kind::boolean);
  const Field function{"function", optional_of(text)};
  const Field address{"address", address_type()};
  const Field depth{"depth", number};
  return {
      .call = class_in_context("call", {function, address, depth}),
      .function_return = class_in_context("return", {function, address, depth}),
      .exception = class_in_context(
          "exception",
          {{"number", number}, {"name", text}, {"address", optional_of(address_type())}, depth}),
      .exception_return = class_in_context("exception_return", {depth}),
      .context = class_in_context("context", {depth}),
      .range = class_in_context("range", {{"start", address_type()},
                                          {"end", address_type()},
                                          {"instructions", number},
                                          {"taken", flag},
                                          {"isa", text},
                                          function}),
      .instruction = class_in_context("instruction", {address, {"size", number}, function}),
      .timestamp = {"timestamp",
                    {trace_id_field(), {"value", optional_of(number)}, {"clock_changed", flag}}}};
}

void add_task_fields(FlowClasses& classes) {
  const TypePtr id = plain_type(Kind::signed_integer);
  for (EventClass* type :
       {&classes.call, &classes.function_return, &classes.exception, &classes.exception_return,
        &classes.context, &classes.range, &classes.instruction}) {
    type->fields.insert(
        type->fields.begin() + 1,
        {{"cpu", id, Scope::stream}, {"pid", id, Scope::event}, {"tid", id, Scope::event}});
  }
}

FlowClasses make_flow_classes(bool has_tasks, Origins origins) {
  const TypePtr text = optional_of(plain_type(Kind::text));
  const TypePtr number = optional_of(plain_type(Kind::unsigned_integer));
  FlowClasses classes = plain_flow_classes();
  if (has_tasks) {
    add_task_fields(classes);
  }
  const auto append = [](EventClass& type, std::initializer_list<Field> fields) {
    type.fields.insert(type.fields.end(), fields);
  };
  if (origins != Origins::none) {
    for (EventClass* type : {&classes.call, &classes.range, &classes.instruction}) {
      append(*type,
             {{"file", text}, {"line", number}, {"inlined", array_of(plain_type(Kind::text))}});
    }
    append(classes.call, {{"call_file", text}, {"call_line", number}});
  }
  if (origins == Origins::images) {
    append(classes.range, {{"image", text}, {"image_address", optional_of(address_type())}});
  }
  return classes;
}

/// A protocol's class with `trace_id` in front. Like that class, it is never destroyed.
const EventClass* with_trace_id(const EventClass& type) {
  static std::mutex mutex;
  static std::map<const EventClass*, EventClass> classes;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = classes.try_emplace(&type, type);
  if (is_new) {
    entry->second.fields.insert(entry->second.fields.begin(), trace_id_field());
  }
  return &entry->second;
}

}  // namespace

const FlowClasses& flow_classes(const Unit& unit, Origins origins) {
  const auto by_origins = [](bool has_tasks) {
    return std::array{make_flow_classes(has_tasks, Origins::none),
                      make_flow_classes(has_tasks, Origins::lines),
                      make_flow_classes(has_tasks, Origins::images)};
  };
  static const std::array classes{by_origins(false), by_origins(true)};
  return classes[unit.hosting ? 1 : 0][static_cast<unsigned>(origins)];
}

RowWriter::RowWriter(const Unit& unit, std::uint32_t stream, Origins origins,
                     const BlockCache& code)
    : origins_(origins),
      classes_(flow_classes(unit, origins)),
      places_(code),
      memory_(unit.memory),
      trace_id_(unit.traits.trace_id),
      leading_slots_(unit.hosting ? most_leading_slots : 1),
      stream_(stream),
      names_(unit.memory.function_count()) {}

void RowWriter::begin_batch(Batch& batch) {
  batch_ = &batch;
  names_[no_function].batch = ++batch_serial_;
  places_.begin_batch(batch);
  store_context();
}

void RowWriter::set_context(const Context& context) {
  context_ = context;
  store_context();
}

void RowWriter::store_context() {
  const Task task = context_.task.value_or(Task());
  leading_values_ = {trace_id_, static_cast<Slot>(task.cpu), static_cast<Slot>(task.pid),
                     static_cast<Slot>(task.tid)};
  const std::string_view security = coresight::name_of(context_.security);
  context_values_ = {store_optional(context_.vmid), store_optional(context_.context_id),
                     security.empty() ? 0 : store_optional(batch_->store(security)),
                     Slot{context_.is_hyp()}};
}

Slot RowWriter::store_optional(std::optional<Slot> value) {
  if (!value) {
    return 0;
  }
  batch_->slots.push_back(*value);
  return pack(batch_->slots.size() - 1, 1);
}

Slot RowWriter::store_name(FunctionId function) {
  names_[function] = {batch_serial_,
                      store_optional(batch_->store(memory_.function(function).name))};
  return names_[function].slot;
}

template <std::size_t LeadingSlots>
std::size_t RowWriter::add_usual_rows(std::span<const Step> steps, const Interval& interval,
                                      CallStacks& stacks, std::size_t most_bytes) {
  constexpr std::size_t slot_count = LeadingSlots + 3 + context_slots;
  constexpr std::size_t row_bytes = sizeof(Row) + slot_count * sizeof(Slot);
  constexpr std::size_t longest_run = 256;
  steps = steps.first(std::min({steps.size(), most_bytes / row_bytes + 1, longest_run}));

  // Copies, which the compiler can keep in registers past the stores to the batch.
  const Interval time = interval;
  const std::array<Slot, context_slots> context = context_values_;
  const std::array<Slot, most_leading_slots> leading = leading_values_;
  const StoredName* const names = names_.data();
  const std::uint64_t serial = batch_serial_;
  CallStacks::Cursor stack = stacks.cursor(steps.size());
  Row* row = batch_->rows.room(steps.size());
  Slot* slot = batch_->slots.room(steps.size() * slot_count);
  auto first_slot = static_cast<std::uint32_t>(batch_->slots.size());

  std::size_t count = 0;
  for (const Step& step : steps) {
    const bool is_call = step.kind == Step::Kind::call;
    if (!is_call && (step.kind != Step::Kind::function_return || !stack.returns_to(step.address))) {
      break;
    }
    const StoredName& name = names[is_call ? step.number : stack.top().function];
    if (name.batch != serial) {
      break;
    }
    const Activation& activation =
        is_call ? stack.call(step.number, step.address, step.other) : stack.leave();
    const Moment now = time.at(step.work);
    *row++ = {is_call ? &classes_.call : &classes_.function_return,
              now.reading,
              no_time,
              now.error,
              now.clock,
              stream_,
              first_slot};
    std::memcpy(slot, leading.data(), LeadingSlots * sizeof(Slot));
    slot[LeadingSlots] = name.slot;
    slot[LeadingSlots + 1] = activation.entry;
    slot[LeadingSlots + 2] = activation.depth;
    std::memcpy(slot + LeadingSlots + 3, context.data(), sizeof context);
    slot += slot_count;
    first_slot += slot_count;
    ++count;
  }
  batch_->rows.commit(row);
  batch_->slots.commit(slot);
  stacks.commit(stack);
  return count;
}

std::size_t RowWriter::calls_and_returns(std::span<const Step> steps, const Interval& interval,
                                         CallStacks& stacks, std::size_t most_bytes) {
  return leading_slots_ == 1
             ? add_usual_rows<1>(steps, interval, stacks, most_bytes)
             : add_usual_rows<most_leading_slots>(steps, interval, stacks, most_bytes);
}

void RowWriter::call(Moment moment, const Activation& entered, std::uint64_t return_address) {
  const SourceSlots entry = source_of(entered.entry);
  const SourceSlots site =
      return_address != Activation::unknown ? source_of(return_address - 1) : SourceSlots();
  add_activation(classes_.call, moment, entered);
  if (origins_ != Origins::none) {
    append({entry.outer_file, entry.outer_line, site.inlined, site.file, site.line});
  }
}

void RowWriter::exception(Moment moment, const Step& step, std::string_view name,
                          std::uint32_t depth) {
  const Slot address = step.flag ? store_optional(step.address) : 0;
  add(classes_.exception, moment, step.number, batch_->store(name), address, depth);
}

void RowWriter::exception_return(Moment moment, std::uint32_t depth) {
  add(classes_.exception_return, moment, depth);
}

void RowWriter::context(Moment moment, std::uint32_t depth) {
  add(classes_.context, moment, depth);
}

void RowWriter::range(Moment moment, const Step& step, FunctionId function) {
  const Slot name = name_of(function);
  const SourceSlots source = source_of(step.address);
  add(classes_.range, moment, step.address, step.other, step.number, step.flag,
      batch_->store(coresight::name_of(step.isa)), name);
  if (origins_ != Origins::none) {
    append({source.file, source.line, source.inlined});
  }
  if (origins_ == Origins::images) {
    append({source.image, source.image_address});
  }
}

void RowWriter::instruction(Moment moment, Place place, unsigned size, FunctionId function) {
  const SourceSlots source = source_of(place.address);
  add(classes_.instruction, moment, place.address, size, name_of(function));
  if (origins_ != Origins::none) {
    append({source.file, source.line, source.inlined});
  }
}

void RowWriter::timestamp(Moment moment, const Step& step) {
  const Slot value = step.flag ? store_optional(step.address) : 0;
  Slot* slots =
      batch_->add(classes_.timestamp, stream_, moment.clock, moment.reading, moment.error);
  slots[0] = trace_id_;
  slots[1] = value;
  slots[2] = step.number;
}

void RowWriter::gap(Moment moment, const Gap& gap) {
  add_gap(*batch_, stream_, moment.clock, moment.reading, gap);
}

void RowWriter::copy(Moment moment, const Row& row, const Batch& from) {
  // The copy's slots follow this one.
  const auto first = static_cast<std::uint32_t>(batch_->slots.size());
  batch_->slots.push_back(trace_id_);
  batch_->add_copy(row, from);
  batch_->rows.back() = {own_classes_.get(*row.type, with_trace_id),
                         moment.reading,
                         no_time,
                         moment.error,
                         moment.clock,
                         stream_,
                         first};
}

}  // namespace tracebraid::coresight
