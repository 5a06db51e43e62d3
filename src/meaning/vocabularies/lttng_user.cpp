// Function tracing in user space, as LTTng-UST records it.

#include "meaning/state/symbols.hpp"
#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

class LttngUser final : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    using U = LttngUser;
    static constexpr Term<U> terms[] = {
        {"lttng_ust_cyg_profile*:func_entry", &U::enter, "addr"},
        {"lttng_ust_cyg_profile*:func_exit", &U::leave, "addr?"},
        {"lttng_ust_statedump:bin_info lttng_ust_statedump:soinfo lttng_ust_lib:load "
         "lttng_ust_dl:dlopen lttng_ust_dl:dlmopen",
         &U::load, "baddr memsz path|sopath"},
        {"lttng_ust_lib:unload", &U::unload, "baddr"},
    };
    return bind_by_table<U>(*this, terms, candidate.type, 0, handlers);
  }

private:
  static Symbols::Process process_of(Occurrence& event) {
    auto pid = static_cast<std::int64_t>(event.context(event.where.pid));
    if (const Thread* thread = pid == 0 ? Model::thread_of(event) : nullptr) {
      pid = thread->pid;
    }
    return {event.machine().host(), pid};
  }

  void enter(Occurrence& event) {
    model().begin(event, model().task_track(event),
                  symbols_.name(process_of(event), event.number(0)), {function_, event.key(0)});
  }
  void leave(Occurrence& event) {
    model().unwind(event, model().task_track(event), {function_, event.key(0)});
  }

  void load(Occurrence& event) {
    symbols_.load(process_of(event), event.number(0), event.number(1), event.text(2));
  }
  void unload(Occurrence& event) { symbols_.unload(process_of(event), event.number(0)); }

  NameId function_ = intern("function call");
  Symbols symbols_{model().braid.options().images, model().output.names};
};

}  // namespace

std::unique_ptr<Vocabulary> lttng_user_vocabulary(Model& model) {
  return std::make_unique<LttngUser>(model);
}

}  // namespace tracebraid::meaning
