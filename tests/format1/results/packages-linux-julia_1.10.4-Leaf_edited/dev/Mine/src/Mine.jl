module Mine
import Top; 

end
