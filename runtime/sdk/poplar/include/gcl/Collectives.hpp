#pragma once

#error "gcl is not implemented in tilevm, since replicated graphs are not"
