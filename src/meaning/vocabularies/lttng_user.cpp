// Function tracing in user space, as LTTng-UST records it.

#include "meaning/state/symbols.hpp"
#include "meaning/vocabularies/all.hpp"

namespace tracebraid::meaning {
namespace {

class LttngUser final : public Vocabulary {
public:
  explicit LttngUser(Model& model) : Vocabulary(model) {
    on("lttng_ust_cyg_profile*:func_entry", &LttngUser::enter);
    on("lttng_ust_cyg_profile*:func_exit", &LttngUser::leave);
    on("lttng_ust_statedump:bin_info lttng_ust_statedump:soinfo lttng_ust_lib:load "
       "lttng_ust_dl:dlopen lttng_ust_dl:dlmopen",
       &LttngUser::load);
    on("lttng_ust_lib:unload", &LttngUser::unload);
  }

  void keep(Keeper& keeper) override { symbols_.keep(keeper); }

private:
  struct Entry : Fields {
    FieldSlot address = required("addr");
  };
  struct Exit : Fields {
    FieldSlot address = optional("addr");
  };
  struct Unload : Fields {
    FieldSlot base = required("baddr");
  };
  struct Load : Fields {
    FieldSlot base = required("baddr");
    FieldSlot size = required("memsz");
    FieldSlot path = required("path|sopath");
  };

  static Symbols::Process process_of(Occurrence& event) {
    auto pid = static_cast<std::int64_t>(event.context(event.where.pid));
    if (const Thread* thread = pid == 0 ? Model::thread_of(event) : nullptr) {
      pid = thread->pid;
    }
    return {event.machine().id(), pid};
  }

  void enter(Occurrence& event, const Entry& field) {
    const NameId name = symbols_.name(process_of(event), event.number(field.address));
    model().begin(event, model().task_track(event), name, {function_, event.key(field.address)});
  }
  void leave(Occurrence& event, const Exit& field) {
    model().unwind(event, model().task_track(event), {function_, event.key(field.address)});
  }

  void load(Occurrence& event, const Load& field) {
    symbols_.load(process_of(event), event.number(field.base), event.number(field.size),
                  event.text(field.path));
  }
  void unload(Occurrence& event, const Unload& field) {
    symbols_.unload(process_of(event), event.number(field.base));
  }

  NameId function_ = intern("function call");
  Symbols symbols_{model().braid, model().output};
};

}  // namespace

std::unique_ptr<Vocabulary> lttng_user_vocabulary(Model& model) {
  return std::make_unique<LttngUser>(model);
}

}  // namespace tracebraid::meaning
