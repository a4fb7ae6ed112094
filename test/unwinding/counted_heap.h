#pragma once

/// How many blocks `operator new` has given that `operator delete` has not had back.
long live_blocks();
