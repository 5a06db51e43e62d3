#include "hardware/rows/source_places.hpp"

namespace tracebraid::coresight {

void SourcePlaces::begin_batch(Batch& batch) {
  constexpr std::size_t most_known = 50'000;  // About 10 MB.
  if (known_.size() > most_known) {
    known_.clear();
  }
  batch_ = &batch;
  ++batch_serial_;
  texts_in_batch_.clear();
}

SourceSlots SourcePlaces::find(Key key) {
  const auto [entry, is_new] = known_.try_emplace(key);
  Known& known = entry->second;
  if (is_new) {
    known.located = code_.locate(key.address);
    const Program* program = known.located.program;
    if (program != nullptr && program->debug_info() != nullptr) {
      known.frames = program->debug_info()->frames_at(known.located.address);
      consulted_.insert(program->debug_info());
    }
  }
  if (std::exchange(known.batch, batch_serial_) != batch_serial_) {
    known.slots = store(known);
  }
  return known.slots;
}

void SourcePlaces::report(Diagnostics& diagnostics) const {
  for (const DebugInfo* debug_info : consulted_) {
    if (std::optional<Problem> problem = debug_info->problem()) {
      diagnostics.report(std::move(*problem));
    }
  }
}

SourceSlots SourcePlaces::store(const Known& known) {
  SourceSlots slots;
  if (const Program* program = known.located.program;
      program != nullptr && program->is_elf() && !program->file().location().empty()) {
    slots.image = store_one(store_text(program->file().location()));
    slots.image_address = store_one(known.located.address - program->load_bias());
  }
  if (known.frames.empty()) {
    return slots;
  }
  const auto store_line = [this](const SourceFrame& frame, Slot& file, Slot& line) {
    if (frame.line != 0) {
      file = store_one(store_text(frame.file));
      line = store_one(frame.line);
    }
  };
  store_line(known.frames.back(), slots.file, slots.line);
  store_line(known.frames.front(), slots.outer_file, slots.outer_line);
  slots.inlined = pack(batch_->slots.size(), known.frames.size() - 1);
  for (const SourceFrame& frame : std::span(known.frames).subspan(1)) {
    batch_->slots.push_back(store_text(frame.function));
  }
  return slots;
}

Slot SourcePlaces::store_text(std::string_view text) {
  const auto [stored, is_new] = texts_in_batch_.try_emplace(text.data());
  return is_new ? stored->second = batch_->store(text) : stored->second;
}

Slot SourcePlaces::store_one(Slot value) {
  batch_->slots.push_back(value);
  return pack(batch_->slots.size() - 1, 1);
}

}  // namespace tracebraid::coresight
