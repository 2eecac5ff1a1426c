#!/bin/sh
# Valgrind names Fortran procedures by their symbols: MAIN__ for the program, and a trailing
# underscore for an external procedure. Its rule must match.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.f90 <<'END'
subroutine workspace(n)
  real(8), pointer :: cells(:)
  allocate(cells(n))
  cells = 1
end
program model
  call workspace(30)
end
END
gfortran -O0 -g case.f90 -o case
cat > rules <<'END'
{
   workspace
   Memcheck:Leak
   match-leak-kinds: definite
   fun:malloc
   fun:workspace_
   fun:MAIN__
   fun:main
}
END
"$cairn" run --quiet -o profile -- ./case
status=0; "$cairn" check profile > out || status=$?
[ $status = 1 ] || fail "without rules, status $status and not 1"
"$cairn" check profile --suppressions rules > out || fail "$(head -1 out); $(grep -c unused out) rules unused"
