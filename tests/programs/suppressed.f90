! Loses an array in a module's procedure, and one in an external procedure.
module grid
contains
  subroutine refine(n)
    real(8), pointer, volatile :: cells(:)
    allocate(cells(n))
    nullify(cells)
  end subroutine
end module

subroutine workspace(n)
  real(8), pointer, volatile :: cells(:)
  allocate(cells(n))
  nullify(cells)
end subroutine

program model
  use grid
  call workspace(30)
  call refine(31)
end program
