#pragma once

#error "pva is not implemented in tilevm: run the host with TILEVM_OPTIONS=--profile=FILE or --stats=FILE"
