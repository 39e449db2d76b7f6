// The public class Kernel, which builds sources or reads an image.

#include "tilevm/runtime/library/boundary.hpp"
#include "tilevm/runtime/machine/fit.hpp"
#include "tilevm/runtime/session/compile.hpp"
#include "tilevm/runtime/session/run_options.hpp"
#include "tilevm/support/platform/output_file.hpp"

namespace tilevm {

Kernel::Kernel(const std::vector<std::string>& sources, const KernelOptions& options) {
  with_public_errors([&] {
    if (sources.empty()) fail({}, "a kernel needs at least one source");
    BuildRequest request{.sources = sources,
                         .definitions = {options.defines.begin(), options.defines.end()},
                         .include_folders = options.include_folders,
                         .c_flags = options.c_flags,
                         .kept_symbols = options.keep};
    if (!options.chip.empty()) request.chip = &chip_named(options.chip);
    if (!options.target.empty()) request.target = target_named(options.target);
    if (options.cores != 0) request.cores = options.cores;
    MachineRequest own;
    for (const std::string& argument : options.machine) own.add(argument);
    request.machine = machine_in_environment().for_compilers();
    request.machine.add(own);
    if (request.chip != nullptr) request.machine.check_chip(*request.chip);
    Built built{.cores = request.cores, .machine = own};
    built.image = with_keys_of(own, load_or_build(request, built.warnings));
    built_ = std::make_shared<const Built>(std::move(built));
  });
}

std::string Kernel::target() const { return std::string(name_of(built_->image->chip->target)); }
std::string Kernel::chip() const { return std::string(built_->image->chip->name); }
const std::string& Kernel::warnings() const { return built_->warnings; }

void Kernel::save(const std::string& image_path) const {
  with_public_errors([&] { write_file(image_path, write_image(*built_->image)); });
}

}  // namespace tilevm
