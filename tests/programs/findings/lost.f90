! Loses arrays that only a pointer led to.
program lost
  implicit none
  real, pointer :: field(:)
  integer :: step
  do step = 1, 200
    allocate(field(1000))
    field = step
    if (command_argument_count() > 1) deallocate(field)
  end do
  nullify(field)
end program
