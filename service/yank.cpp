#include "service/yank.hpp"

#include "store/records/audit.hpp"
#include "store/records/wheels.hpp"

namespace wheelyard {

bool yank_wheel(Yard& yard, const Wheel& wheel, const std::optional<std::string>& reason,
                std::string_view actor) {
  return audited(yard, actor, reason ? AuditAction::yank : AuditAction::unyank, wheel.name.str(),
                 [&] { return set_yanked(yard, wheel.id, reason); });
}

}  // namespace wheelyard
