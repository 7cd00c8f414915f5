// What a sandboxed task does not inherit of the client's environment.
#pragma once

namespace holdfast {

// Removes the variables that lead to the user's own folders, and those that look as if they held a secret.
void forget_personal_variables();

}  // namespace holdfast
